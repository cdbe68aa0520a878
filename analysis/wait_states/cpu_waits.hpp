// When ranks were ready to run but had no CPU, from periodic readings of the scheduler's counters.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/statistics/efficiency.hpp"
#include "shards/exchange.hpp"

namespace landfall::analysis {

/// One thread's time in the kernel's run queue. Without readings, every answer is zero.
class RunQueue {
 public:
  RunQueue() = default;
  explicit RunQueue(std::span<const model::SchedulerReading> readings) : readings_(readings) {}

  /// Assumes that the wait between two readings was spread evenly.
  model::Duration estimate(model::TimeRange range) const;
  /// What the counter grew by between the readings on either side of `range`.
  model::Duration waited_around(model::TimeRange range) const;
  /// An upper bound: all time after the last reading counts as waiting.
  model::Duration at_most(model::TimeRange range) const;
  std::span<const model::SchedulerReading> readings() const { return readings_; }
  /// The readings that `estimate` and `waited_around` need for any part of `range`.
  std::span<const model::SchedulerReading> readings_around(model::TimeRange range) const;

 private:
  std::size_t readings_until(model::Time time) const;
  model::Duration counter_at(model::Time time) const;

  std::span<const model::SchedulerReading> readings_;
};

/// Of the thread that made `call`.
RunQueue run_queue_of(const model::Trace& trace, model::CallRef call);
/// Of its main thread.
RunQueue run_queue_of(const model::Process& process);

/// The scheduler's counters from Init to Finalize, summed over some ranks.
struct CpuTotals {
  model::Duration working{};
  model::Duration off_cpu{};
  std::uint64_t involuntary_switches = 0;
  std::uint64_t migrations = 0;
  model::Duration on_cpu{};
  model::Duration process_on_cpu{};  ///< With all its other threads; zero if that is not known.

  CpuTotals& operator+=(const CpuTotals& more);
};

/// The shares of a thread's time, between two readings, for which it waited for a CPU.
struct CpuLoss {
  model::TimeRange range;
  float outside_mpi = 0;  ///< Below `in_mpi` if the thread slept: a sleeper needs no CPU.
  float in_mpi = 0;
  model::Duration time_outside_mpi{};  ///< The time lost outside MPI within `range`.
};

struct CpuWaits {
  /// How many ranks compete for one CPU where each may run, counting a cgroup's quota as CPUs. Zero
  /// where the placement is unknown.
  model::Column<model::Rank, double> ranks_per_cpu;
  /// For the ranks of all shards; empty for one without readings.
  model::Column<model::Rank, std::optional<CpuTotals>> totals;
  /// For the ranks of all shards: the part of the time computing that went to waiting for a CPU.
  model::Column<model::Rank, model::Duration> while_computing;
  /// For the threads of local ranks, in order. Slight losses are left out.
  model::Column<model::Rank, model::Column<model::ThreadId, std::vector<CpuLoss>>> losses;

  /// Whether more ranks than CPUs share the place where this one runs.
  bool is_crowded(model::Rank rank) const;
};

/// Collective.
CpuWaits find_cpu_waits(const model::Trace& trace, const Efficiency& efficiency,
                        const shards::Exchange& exchange);

/// How much of `stretch`, which lies outside MPI, went to waiting for a CPU.
model::Duration time_lost(std::span<const CpuLoss> losses, model::TimeRange stretch);

}  // namespace landfall::analysis
