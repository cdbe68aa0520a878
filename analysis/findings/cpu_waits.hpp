// When ranks were ready to run but had no CPU, from the scheduler's sampled counters.
#pragma once

#include <span>

#include "model/trace.hpp"

namespace landfall::analysis::findings {

/// One thread's time in the run queue. Without samples every answer is zero.
class RunQueue {
 public:
  RunQueue() = default;
  explicit RunQueue(const model::Thread& thread) : samples_(thread.samples) {}

  /// Assumes that the wait between two samples was spread evenly.
  model::Duration estimate(model::TimeRange range) const;
  /// The counter at the samples on either side of `range`: no more was waited within it.
  model::TimeRange counter_around(model::TimeRange range) const;
  /// Counts all of the time after the last sample.
  model::Duration at_most(model::TimeRange range) const;
  std::span<const model::CpuSample> samples() const { return samples_; }

 private:
  std::size_t samples_until(model::Time time) const;
  model::Duration counter_at(model::Time time) const;

  std::span<const model::CpuSample> samples_;
};

/// Of the thread that made `call`.
RunQueue run_queue_of(const model::Trace& trace, model::CallRef call);
/// Of the sampled thread that made the most calls.
RunQueue run_queue_of(const model::Process& process);

/// For each rank, how many ranks compete for one CPU where it may run, counting a cgroup's quota
/// as CPUs. Zero where the placement is unknown.
model::Column<model::Rank, double> ranks_per_cpu(const model::Trace& trace);

}  // namespace landfall::analysis::findings
