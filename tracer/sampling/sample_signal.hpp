// The signal that takes a sample, and its two sources.
//
// The signal is glibc's SIGSETXID, with which it tells threads of a new user id. The C library does
// not let a program block, wait for or handle it, and glibc's own uses are passed on. Both sources
// raise it only as the thread returns to user code, so it interrupts no system call.
#pragma once

#include <sys/types.h>
#include <ucontext.h>

#include <cstdint>
#include <optional>

#include "tracer/stacks/interrupted_stack.hpp"

namespace landfall::tracer {

enum class SampleSource : std::uint8_t {
  cpu_timer,
  task_clock,
  last_of_task_clock,  ///< It has used up its allowance, and has stopped.
};

using SampleHandler = void (*)(SampleSource, const ucontext_t&);

/// Call it once, when the process already has a second thread, since only then has the C library
/// installed its own handler. Returns false on failure.
bool handle_sample_signal(SampleHandler handler);
InterruptedRegisters registers_of(const ucontext_t& context);

/// A POSIX timer on a thread's CPU time. It needs no permission and also runs in the kernel, but
/// fires only at the scheduler's ticks. Any thread may use it, and so may a signal handler.
struct CpuTimer {
  static std::optional<CpuTimer> create(clockid_t clock, pid_t thread);
  /// It fires once. Zero stops it.
  void fire_in(std::int64_t ns) const;
  void remove() const;

  int id = -1;
};

/// A perf event on a thread's time on a CPU. It fires at any moment, unless that is in the kernel.
class TaskClock {
 public:
  /// It starts with the first `allow`. A `thread` of zero means the calling thread.
  TaskClock(pid_t thread, std::int64_t period_ns);
  TaskClock(const TaskClock&) = delete;
  TaskClock& operator=(const TaskClock&) = delete;
  ~TaskClock();

  /// An errno value if it could not be opened, or else zero.
  int error() const { return error_; }
  /// It stops when it has sent all signals that were allowed. A thread that has the signal blocked
  /// would otherwise fill its queue, and the kernel would then send a fatal SIGIO.
  void allow(int signals) const;
  /// Begins a new period at once.
  void set_period(std::int64_t ns) const;

 private:
  int descriptor_ = -1;
  int error_ = 0;
};

}  // namespace landfall::tracer
