// The fast path for a poll in a tight run of empty ones: mostly one clock reading, and a count. A
// poll that finds something or takes long is handed to the ordinary body, which records it without
// calling MPI again.
#pragma once

#include "tracer/wrappers/forms.hpp"

namespace landfall::tracer {

/// For a poll whose last argument is its status or statuses, and whose flag, or count of results,
/// is at `FlagIndex` from the end.
template <class Body, std::size_t FlagIndex>
struct QuickPoll : Body {
  using IsQuickPoll = void;

  /// `record(Mpi&, arguments...)` is the ordinary way.
  template <auto record, class... Arguments>
  [[gnu::always_inline]] static int poll(Session& session, const char* function, Caller caller,
                                         void* address, Arguments... arguments) {
    Thread* const thread = this_thread.thread;
    const std::span<const MPI_Request> requests = requests_among(arguments...);
    PollRun::Member* const member =
        thread != nullptr && requests.size() <= most_requests && session.off_since() == 0
            ? thread->quick_poll(function, caller)
            : nullptr;
    const Tick enter = member != nullptr ? now() : 0;
    if (member == nullptr || !thread->continues_run(enter)) [[unlikely]] {
      Mpi mpi(session, function, caller, address);
      return record(mpi, arguments...);
    }

    std::array<MPI_Request, most_requests> before;
    for (std::size_t index = 0; index < requests.size(); ++index) {
      before[index] = requests[index];
      // Keeps the compiler from calling memcpy, which is slower for one or two handles.
      asm("" : : : "memory");
    }
    std::array<MPI_Status, most_requests> own;
    MPI_Status* const status = or_own(from_end<0>(arguments...), own.front());
    journal::ThreadHead::Status& head = thread->journal().head().status;
    head.poll_site = journal::CheckedWord::of(member->site);
    head.poll_enter.publish(enter);
    this_thread.saw_completion = false;
    int code = MPI_SUCCESS;
    try {
      const InsideMpi inside(function);
      code =
          call_with_status(reinterpret_cast<int (*)(Arguments...)>(address), status, arguments...);
    } catch (...) {
      head.poll_enter.publish(0);  // The program's error handler has thrown.
      throw;
    }
    if (code == MPI_SUCCESS && *from_end<FlagIndex>(arguments...) == 0 &&
        !this_thread.saw_completion && thread->fold_quick_poll(*member, enter)) [[likely]] {
      head.poll_enter.publish(0);
      return code;
    }

    this_thread.code_of_poll = code;
    Mpi made(session, function, caller, reinterpret_cast<void*>(&give_code<Arguments...>));
    made.entered = enter;
    made.requests_before = before.data();
    return call_with_status([&made](auto... same) { return record(made, same...); }, status,
                            arguments...);
  }

 private:
  static constexpr std::size_t most_requests = 16;

  template <class... Arguments>
  static int give_code(Arguments... /*arguments*/) {
    return this_thread.code_of_poll;
  }

  /// The call's requests. For bad arguments the span is longer than `most_requests`, which sends
  /// the call down the ordinary path, and must not be read.
  template <class First, class Second>
  static std::span<const MPI_Request> requests_among(First first, Second second, auto... /*rest*/) {
    if constexpr (std::is_same_v<First, MPI_Request*>) {
      return {first, first != nullptr ? 1 : most_requests + 1};
    } else if constexpr (std::is_same_v<Second, MPI_Request*>) {
      return {second, second != nullptr ? static_cast<unsigned>(first) : most_requests + 1};
    } else {
      return {};
    }
  }
};

}  // namespace landfall::tracer
