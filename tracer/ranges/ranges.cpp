#include "tracer/ranges/ranges.hpp"

#include "formats/journal/system/environment.hpp"

namespace landfall::tracer {
namespace {

constexpr std::uint8_t shared_range = 15;
/// A shared range's id has a count in its upper bits, and the number of its starting thread in
/// these.
constexpr int thread_bits = 12;
static_assert(journal::most_threads <= 1U << thread_bits);

[[gnu::tls_model("initial-exec")]] constinit thread_local std::uint64_t shared_ranges_started = 0;

}  // namespace

bool wants_ranges() {
  static constinit std::atomic<int> wants = -1;
  if (wants.load(std::memory_order_relaxed) < 0) [[unlikely]] {
    wants = journal::variable(journal::ranges_variable) != "0" ? 1 : 0;
  }
  return wants.load(std::memory_order_relaxed) != 0;
}

Thread* prepare_for_range(Session& session, Tick& time) {
  Thread* const thread = session.thread_for_events();
  if (thread != nullptr) {
    thread->prepare_for_event(time, false);
    if (now() - time > session.longest_poll() && session.off_since() == 0) {
      thread->pause_since(time);
      time = now();
    }
  }
  return thread;
}

void begin_range(model::RangeSource source, RangeKey key, const char* name) {
  if (Session* session = session_for_event()) {
    note_event(*session, [&] {
      const std::uint32_t number =
          session->range_names.number_of(source, name != nullptr ? name : "");
      write_range_edge(*session, [&](ProgramEvents& events, Tick time, bool is_recording) {
        events.begin_range(key, number, time, is_recording);
      });
    });
  }
}

void end_range(RangeKey key) {
  if (Session* session = this_thread.with_events != nullptr ? session_for_event() : nullptr) {
    note_event(*session, [&] {
      write_range_edge(*session, [&](ProgramEvents& events, Tick time, bool is_recording) {
        events.end_range(key, time, is_recording);
      });
    });
  }
}

std::uint64_t start_shared_range(model::RangeSource source, const char* name) {
  Thread* thread = this_thread.with_events;
  if (Session* session = thread == nullptr ? session_for_event() : nullptr) {
    note_event(*session, [&] { thread = session->thread_for_events(); });
  }
  const std::uint64_t id = ++shared_ranges_started << thread_bits |
                           (thread != nullptr ? thread->number() : journal::low_bits<thread_bits>);
  begin_range(source, range_key(source, shared_range, id), name);
  return id;
}

void end_shared_range(model::RangeSource source, std::uint64_t id) {
  const RangeKey key = range_key(source, shared_range, id);
  const auto number = static_cast<std::uint32_t>(id & journal::low_bits<thread_bits>);
  if (this_thread.with_events != nullptr && this_thread.with_events->number() == number) {
    return end_range(key);
  }
  // MPI's threads, and those of a GPU's driver, may end one too.
  if (Session* session = recording_session.load(std::memory_order_acquire);
      session != nullptr && this_thread.function == nullptr) {
    note_event(*session, [&] {
      const OwnWork own;
      if (Thread* owner = session->thread_numbered(number)) {
        owner->events().hand_over_end(key, now());
      }
    });
  }
}

}  // namespace landfall::tracer
