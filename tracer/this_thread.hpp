// What each thread knows of itself. A signal handler may read it.
#pragma once

namespace landfall::tracer {

class Thread;
struct ThreadSlot;

struct ThisThread {
  Thread* thread = nullptr;
  const char* function = nullptr;  ///< The MPI call that is under way, if one is.
  bool is_in_tracer = false;       ///< In the tracer's part of that call, and not in MPI's.
  bool saw_completion = false;
  bool has_own_descriptors = false;  ///< Only the sampler's thread does.
  int code_of_poll = 0;              ///< See wrappers/quick_poll.hpp.
  ThreadSlot* slot = nullptr;        ///< Null unless the thread can be sampled.
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThisThread this_thread;

}  // namespace landfall::tracer
