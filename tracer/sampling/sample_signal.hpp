// The signal that takes a sample, and its two sources.
//
// It is the one with which the C library tells threads of a new user id. A program cannot block,
// wait for or handle that through the C library, so no program notices it there. Both sources raise
// it only as the thread is about to run the program's instructions, so it interrupts no system
// call.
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

/// Once, when the process has more than one thread: the C library has its own handler then. Returns
/// false if it cannot.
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
  /// It starts with the first `allow`. Zero stands for the calling thread.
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
