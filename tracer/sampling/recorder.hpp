// Takes one thread's samples, in a signal handler. That takes no lock and allocates nothing.
//
// A sample stands for the CPU time since the last one. Where a thread has both sources, the task
// clock samples the program, and the timer only the system calls, which the task clock misses. With
// the timer alone, a page fault counts for the code that caused it. With the task clock alone, time
// in the kernel has no stack.
#pragma once

#include <atomic>
#include <cstdint>
#include <random>

#include "tracer/sampling/sample_ring.hpp"
#include "tracer/sampling/sample_signal.hpp"
#include "tracer/sampling/sampling_config.hpp"
#include "tracer/sampling/thread_slot.hpp"
#include "tracer/sampling/wakeup.hpp"

namespace landfall::tracer {

class Recorder {
 public:
  /// With less room than this on the signal stack, a sample has only its innermost frame. libgcc's
  /// tables grow with the number of registers.
  static constexpr std::size_t stack_to_unwind = (has_link_register ? 12 : 8) << 10;
  /// After this many signals from the task clock, the recorder wakes the sampler to allow more.
  static constexpr int signals_per_wakeup = 64;

  /// It notifies `wakeup` when it needs the sampler's thread.
  Recorder(const SamplingConfig& sampling, const Python& python,
           const std::atomic<bool>& is_recording_off, Wakeup& wakeup);

  // Any thread may call these with the slot's mutex held. The sampling period carries over from one
  // thread of a slot to the next, so threads that live for less than a period get their share of
  // samples.
  void begin(const ThreadSlot& slot);
  void end(const ThreadSlot& slot);
  bool is_recording() const { return is_recording_; }
  /// Restarts the timer, if it was paused for the program's own profiling timer and that has
  /// stopped.
  void resume_timer();
  bool has_running_timer() const { return timer_ && !is_timer_paused_; }

  /// Takes a sample. It runs in the signal handler of the sampled thread.
  void take(SampleSource source, const ucontext_t& context, const ThreadSlot& slot);
  /// Call it on the sampled thread. It lets the sampler find the thread's Python frames while it
  /// sleeps.
  void note_python_state() { python_state = python_.own_state(); }

  std::atomic<bool> has_task_clock = false;
  std::atomic<int> task_clock_signals = 0;  ///< The number since the sampler last reset it.
  std::atomic<std::uintptr_t> python_state = 0;
  SampleRing ring;

 private:
  /// The weights of a sample, which are zero if it is not needed.
  RawSample weigh(SampleSource source, bool follows_kernel, std::int64_t cpu_ns);
  void set_timer(std::int64_t cpu_ns);

  const SamplingConfig& sampling_;
  const Python& python_;
  const std::atomic<bool>& is_recording_off_;
  Wakeup& wakeup_;
  std::atomic<bool> is_recording_ = false;
  std::atomic<bool> is_timer_paused_ = false;
  std::optional<CpuTimer> timer_;
  std::minstd_rand random_;

  // Times on the thread's CPU clock. While the slot has no thread, they are relative to the last
  // one's end.
  std::int64_t sampled_until_ = 0;
  std::int64_t timer_fired_at_ = 0;
  std::int64_t timer_due_ = 0;
  bool has_missed_time_ = false;  ///< No source has run since `sampled_until_`.
  formats::journal::Tick task_clock_fired_at_ = 0;

  InterruptedUnwinder unwinder_;
  SampledStack stack_;
  /// Until this CPU time, samples reuse the last stack, for as long as that took to unwind.
  /// Otherwise a stack that takes more than a period to unwind would keep the program from ever
  /// running.
  std::int64_t stack_serves_until_ = 0;
};

}  // namespace landfall::tracer
