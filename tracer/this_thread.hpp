// The tracer's thread-local state. A signal handler may read it.
#pragma once

namespace landfall::tracer {

class Thread;
struct ThreadSlot;

/// The value of ThisThread::function while a file call or a range is being recorded.
inline constexpr char noting_event[] = "the tracer's own work";

struct ThisThread {
  Thread* thread = nullptr;  ///< Null until its first MPI call.
  /// The same as `thread`, but also set by the thread's first file call or range.
  Thread* with_events = nullptr;
  const char* function = nullptr;  ///< The MPI call that is under way, if one is.
  bool is_in_tracer = false;       ///< In the tracer's part of that call, and not in MPI's.
  bool saw_completion = false;
  bool is_first = false;        ///< It has called MPI_Init.
  bool is_at_own_work = false;  ///< See OwnWork.
  /// Its file calls and ranges are not recorded: it belongs to MPI or the tracer, is ending, or
  /// could get no journal.
  bool has_no_events = false;
  bool has_own_descriptors = false;  ///< Only the sampler's thread does.
  int code_of_poll = 0;              ///< See wrappers/quick_poll.hpp.
  ThreadSlot* slot = nullptr;        ///< Null unless the thread can be sampled.
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThisThread this_thread;

}  // namespace landfall::tracer
