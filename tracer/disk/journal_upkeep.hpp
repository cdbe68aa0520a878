// The chores that keep a rank's journal from harming the job, and the journal itself whole: the
// handler of SIGBUS, looks at the free space, and writing out heads that could not be mapped.
#pragma once

#include <atomic>

#include "formats/journal/file.hpp"
#include "formats/journal/thread_writer.hpp"
#include "tracer/clock.hpp"

namespace landfall::tracer {

class Session;

class JournalUpkeep {
 public:
  using Tick = formats::journal::Tick;

  /// Once the session has its state file.
  explicit JournalUpkeep(Session& session);

  /// Between two calls, before anything is stored. `write_back_due` is the thread's own. Throws
  /// journal::Error if recording must stop.
  void do_chores(Tick time, formats::journal::ThreadWriter& own_journal, Tick& write_back_due);
  /// On any thread, also inside a call. Throws journal::Error.
  void watch_free_space(Tick time);
  bool is_look_due(Tick time) const { return time >= look_due_.load(std::memory_order_relaxed); }

  /// When the calling thread may never do its chores again. A signal handler may call it.
  static void save_own_thread();
  /// After `error`, which ends the recording.
  void give_back_after(const formats::journal::Error& error);
  /// In MPI_Finalize, once all threads' heads are in their files. Throws journal::Error.
  void note_whole();

 private:
  Session& session_;
  std::atomic<Tick> look_due_;
};

}  // namespace landfall::tracer
