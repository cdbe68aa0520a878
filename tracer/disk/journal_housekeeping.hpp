// Periodic work that keeps a rank's journal whole and harmless to the job: restoring the SIGBUS
// handler, checking the free space, and writing out the threads' heads where they could not be
// mapped. It runs only inside the tracer's hooks, so a rank that makes no calls gives no space
// back.
#pragma once

#include <atomic>

#include "formats/journal/system/file.hpp"
#include "formats/journal/write/thread_writer.hpp"
#include "tracer/clock.hpp"

namespace landfall::tracer {

class Session;

class JournalHousekeeping {
 public:
  using Tick = formats::journal::Tick;

  /// Make it once the session has its state file.
  explicit JournalHousekeeping(Session& session);

  /// Call it between two calls, before anything is stored. `write_back_due` belongs to the calling
  /// thread. Throws journal::Error if recording must stop.
  void run(Tick time, formats::journal::ThreadWriter& own_journal, Tick& write_back_due);
  /// Any thread may call it, even inside an MPI call. Throws journal::Error.
  void watch_free_space(Tick time);
  bool is_check_due(Tick time) const { return time >= check_due_.load(std::memory_order_relaxed); }

  /// Writes out the calling thread's head if that is not mapped, since the thread may never do its
  /// housekeeping again. A signal handler may call it.
  static void save_own_thread();
  /// Frees disk space for the job, if `error`, which ends the recording, was a lack of it.
  void give_back_after(const formats::journal::Error& error);
  /// Withdraws the warning that the last calls may be missing. Call it in MPI_Finalize, once all
  /// threads' heads are in their files. Throws journal::Error.
  void note_heads_saved();

 private:
  Session& session_;
  std::atomic<Tick> check_due_;
};

}  // namespace landfall::tracer
