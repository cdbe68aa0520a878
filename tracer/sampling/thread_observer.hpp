// The sampler's work for one slot: it collects the recorder's samples, keeps the task clock going,
// and samples the time off the CPU, in which no signal comes.
//
// Time off the CPU is found by reading the thread's files in /proc now and then, which neither
// stops nor wakes it. A sleeping thread gets a sample for the time since about the last check, but
// never for more than it has slept. So naps much shorter than a period get few stacks.
#pragma once

#include <cstdint>
#include <optional>
#include <random>

#include "tracer/sampling/recorder.hpp"
#include "tracer/sampling/stack_namer.hpp"

namespace landfall::tracer {

/// What all observers of a rank share.
struct ObserverTools {
  const SamplingConfig& sampling;
  const Python& python;
  const std::atomic<bool>& is_recording_off;
  formats::journal::SampleWriter& writer;
  StackNamer& namer;
  CheckedMemory memory;         ///< Of any thread.
  bool prefers_timers = false;  ///< See SamplingConfig.
  std::uint32_t workers = 0;
  std::minstd_rand random;
  InterruptedUnwinder unwinder;
  SampledStack stack;
};

class ThreadObserver {
 public:
  /// Without descriptors, a thread has no task clock, and its sleep no stack.
  ThreadObserver(ThreadSlot& slot, ObserverTools& tools, bool has_descriptors)
      : slot_(slot), tools_(tools), has_descriptors_(has_descriptors) {}

  /// Names and writes what the recorder has taken.
  void collect();
  // The caller of these two must hold the slot's mutex.
  /// Starts, renews or ends the task clock.
  void keep_task_clock();
  /// Returns whether the thread should be checked again soon.
  bool check();

 private:
  using Activity = formats::journal::Activity;

  /// Cumulative.
  struct Times {
    std::int64_t wall_ns = 0;
    std::int64_t cpu_ns = 0;
  };

  /// What is kept of the slot's present thread.
  struct ObservedThread {
    ObservedThread(const ThreadSlot& slot, bool has_descriptors);
    std::int64_t run_queue_ns() const;
    /// Empty unless the thread is blocked. The registers are zero if they cannot be read.
    std::optional<InterruptedRegisters> registers_if_blocked(bool has_run) const;

    std::uint64_t generation;
    std::optional<formats::journal::File> schedstat;
    std::optional<formats::journal::File> system_call;
    std::optional<TaskClock> task_clock;
    int signals_since_new_period = 0;

    Times last;
    // How much of the thread's total time in the run queue, and asleep, has been accounted for.
    std::int64_t queued_until = 0;
    std::int64_t asleep_until = 0;
    /// The time off the CPU in the last few intervals, if each check found the thread awake. That
    /// happens because the interrupt that wakes the sampler often ends a short nap too.
    std::int64_t missed_ns = 0;
    bool is_asleep = false;
    std::optional<std::uint16_t> sleeping_stack;  ///< Nothing if it sleeps in MPI.
  };

  /// Null unless a thread is being recorded.
  ObservedThread* observed_thread();
  std::optional<std::uint16_t> stack_of_sleeper(const InterruptedRegisters& registers,
                                                std::int64_t cpu_ns);
  void add(std::uint32_t journal, formats::journal::Tick time, Activity activity,
           std::int64_t weight_ns, std::uint16_t stack);

  ThreadSlot& slot_;
  ObserverTools& tools_;
  bool has_descriptors_;
  std::optional<ObservedThread> observed_thread_;
  /// Its worker number, given at its first sample on a CPU.
  std::optional<std::uint32_t> worker_;
};

}  // namespace landfall::tracer
