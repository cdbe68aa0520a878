// The entry point for recording an event, which is a file call or the start or end of a range. It
// can be reached on any thread and at any moment.
#pragma once

#include <atomic>
#include <cerrno>

#include "tracer/session.hpp"

namespace landfall::tracer {

/// Null where an event is not the program's, or cannot be recorded: without MPI, inside an MPI
/// call, and in the tracer's own work, which a signal's handler may have interrupted.
inline Session* session_for_event() {
  Session* session = recording_session.load(std::memory_order_acquire);
  return this_thread.function == nullptr && !this_thread.is_at_own_work &&
                 !this_thread.has_no_events
             ? session
             : nullptr;
}

/// Runs `note`, which may write to this thread's journal, unless MPI_Finalize has begun.
template <class Note>
[[gnu::always_inline]] inline void note_event(Session& session, Note note) {
  const int programs_errno = errno;
  this_thread.is_in_tracer = true;
  std::atomic_ref(this_thread.function).store(noting_event, std::memory_order_relaxed);
  // Session::end_events runs on the first thread, and must see every other thread that has already
  // found `takes_events` true.
  if (this_thread.is_first) [[likely]] {
    std::atomic_signal_fence(std::memory_order_seq_cst);
  } else {
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }
  if (session.takes_events()) [[likely]] {
    or_stop(session, note);
  }
  std::atomic_ref(this_thread.function).store(nullptr, std::memory_order_release);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  this_thread.is_in_tracer = false;
  errno = programs_errno;
}

}  // namespace landfall::tracer
