// Keeps the tracer's slow work from changing the state of the program's thread on which it runs.
//
// None of this blocks the program's signals. The kernel would give a blocked one to another thread,
// such as one of MPI's own, where the program's handler has never had to run.
#pragma once

#include <csignal>
#include <cstdint>
#include <functional>

namespace landfall::tracer {

/// While this lives, the thread cannot be cancelled, and floating point rounds to nearest and never
/// traps, and its calls on files are not the program's. Afterwards errno and the floating-point
/// flags are as they were. It costs some 30 ns.
class OwnWork {
 public:
  OwnWork();
  OwnWork(const OwnWork&) = delete;
  OwnWork& operator=(const OwnWork&) = delete;
  ~OwnWork();

 private:
  int errno_;
  bool was_at_own_work_;
  int cancel_state_ = 0;
  std::uint64_t floating_point_;
};

/// While this lives, a write by this thread to a closed pipe or past `ulimit -f` only fails, and
/// one to a terminal never stops the job.
class WriteSignalsDiscarded {
 public:
  WriteSignalsDiscarded();
  WriteSignalsDiscarded(const WriteSignalsDiscarded&) = delete;
  WriteSignalsDiscarded& operator=(const WriteSignalsDiscarded&) = delete;
  ~WriteSignalsDiscarded();

 private:
  sigset_t programs_mask_{};
  sigset_t pending_before_{};
};

/// Runs `work` as OwnWork on a stack of the tracer's, since the program's may be a fiber's or a
/// signal handler's. There is one such stack, for MPI_Init and MPI_Finalize. A handler that
/// interrupts the work is on it already, and stays where it is.
void run_on_own_stack(const std::function<void()>& work);

/// The same on a newly mapped stack, so any thread may call it. On a signal stack it skips the
/// work: the kernel would think that stack unused meanwhile, and let the next signal overwrite it.
void run_on_spare_stack(const std::function<void()>& work);

}  // namespace landfall::tracer
