// Records a file call after it has returned. No object of the tracer's is alive while the call
// blocks, so the thread can be cancelled there, or leave by longjmp, as it could untraced.
//
// The call can come from anywhere: a signal handler, a fiber with a small stack, the child of
// vfork. The fast path is safe in all of them, and the slow path first checks which it is in.
#pragma once

#include <fcntl.h>

#include "tracer/note_event.hpp"
#include "tracer/stacks/stack_memory.hpp"

namespace landfall::tracer {

struct FileCall {
  const char* function = nullptr;  ///< Compared by address.
  Caller caller;
  Tick enter = 0;
  Tick returned = 0;
  std::uint64_t bytes = 0;
  std::uint32_t file = Descriptors::unknown;
  // Where the file is not known, it is looked up by the first of these that is given.
  int descriptor = -1;
  const char* path = nullptr;
  int folder = AT_FDCWD;  ///< Where a relative path begins.
  bool path_exists = false;
};

/// True from MPI_Init on, unless the user has turned file calls off.
inline std::atomic<bool> records_file_calls;

/// Null unless this thread's next call on a file is to be timed.
inline Session* session_for_file_call() {
  Session* session =
      records_file_calls.load(std::memory_order_relaxed) ? session_for_event() : nullptr;
  return session != nullptr && session->off_since() == 0 ? session : nullptr;
}

void record_file_call(Session& session, const FileCall& call);

/// Call it in MPI_Init.
void begin_recording_file_calls();

}  // namespace landfall::tracer
