#include "analysis/wait_states/cpu_waits.hpp"

#include <map>

#include "analysis/code/stretches.hpp"
#include "analysis/parallel.hpp"
#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis {

using namespace model;

std::size_t RunQueue::readings_until(Time time) const {
  const auto later =
      std::partition_point(readings_.begin(), readings_.end(),
                           [time](const SchedulerReading& one) { return one.time <= time; });
  return static_cast<std::size_t>(later - readings_.begin());
}

Duration RunQueue::counter_at(Time time) const {
  const std::size_t next = readings_until(time);
  if (next == 0 || next == readings_.size()) {
    return readings_[next == 0 ? 0 : next - 1].run_queue_wait;
  }
  const SchedulerReading& before = readings_[next - 1];
  const SchedulerReading& after = readings_[next];
  return before.run_queue_wait + scaled(after.run_queue_wait - before.run_queue_wait,
                                        share(time - before.time, after.time - before.time));
}

Duration RunQueue::estimate(TimeRange range) const {
  if (readings_.empty() || range.length() <= Duration::zero()) {
    return {};
  }
  return std::clamp(counter_at(range.end) - counter_at(range.begin), {}, range.length());
}

Duration RunQueue::waited_around(TimeRange range) const {
  if (readings_.empty()) {
    return {};
  }
  const std::size_t first = std::max<std::size_t>(readings_until(range.begin), 1) - 1;
  const std::size_t last = std::min(readings_until(range.end - Duration(1)), readings_.size() - 1);
  return std::max(Duration::zero(),
                  readings_[last].run_queue_wait - readings_[first].run_queue_wait);
}

Duration RunQueue::at_most(TimeRange range) const {
  const Duration after_last_reading =
      readings_.empty() ? Duration::zero() : range.overlap({readings_.back().time, never});
  return std::min(range.length(), waited_around(range) + after_last_reading);
}

std::span<const SchedulerReading> RunQueue::readings_around(TimeRange range) const {
  const std::size_t first = std::max<std::size_t>(readings_until(range.begin), 1) - 1;
  const std::size_t end = std::min(readings_until(range.end) + 1, readings_.size());
  return readings_.subspan(first, end - first);
}

RunQueue run_queue_of(const Trace& trace, CallRef call) {
  const Process& process = trace.ranks[call.rank];
  return RunQueue(process.threads[process.thread_of(call.id)].scheduler);
}

RunQueue run_queue_of(const Process& process) {
  const ThreadId main = main_thread_of(process);
  return main.valid() ? RunQueue(process.threads[main].scheduler) : RunQueue();
}

CpuTotals& CpuTotals::operator+=(const CpuTotals& more) {
  working += more.working;
  off_cpu += more.off_cpu;
  involuntary_switches += more.involuntary_switches;
  migrations += more.migrations;
  on_cpu += more.on_cpu;
  process_on_cpu += more.process_on_cpu;
  return *this;
}

namespace {

Column<Rank, std::optional<CpuTotals>> sum_cpu_counters(const Trace& trace,
                                                        const Efficiency& efficiency,
                                                        const shards::Exchange& exchange) {
  Column<Rank, std::optional<CpuTotals>> by_rank(trace.ranks.size());
  for (const Rank rank : trace.local_ranks()) {
    const RunQueue queue = run_queue_of(trace.ranks[rank]);
    const std::span<const SchedulerReading> readings = queue.readings();
    if (readings.empty()) {
      continue;
    }
    const TimeRange working = efficiency.ranks[rank].working;
    CpuTotals totals{working.length(), queue.estimate(working)};
    for (std::size_t next = 1; next < readings.size(); ++next) {
      const SchedulerReading& before = readings[next - 1];
      if (working.overlap({before.time, readings[next].time}) > Duration::zero()) {
        totals.involuntary_switches +=
            readings[next].involuntary_switches - before.involuntary_switches;
        totals.migrations += readings[next].migrations - before.migrations;
        totals.on_cpu += readings[next].cpu_time - before.cpu_time;
        totals.process_on_cpu += readings[next].process_cpu_time - before.process_cpu_time;
      }
    }
    by_rank[rank] = totals;
  }
  shards::share_by_rank(exchange, trace, by_rank);
  return by_rank;
}

Column<Rank, double> ranks_per_cpu(const Trace& trace) {
  // Each rank spreads a load of one evenly over the CPUs that it may use.
  std::map<std::pair<HostId, std::uint32_t>, double> cpu_load;
  std::map<std::pair<HostId, std::string_view>, double> ranks_in_quota;
  for (const Process& process : trace.ranks) {
    const Placement& placement = process.placement;
    for (const std::uint32_t cpu : placement.allowed_cpus) {
      cpu_load[{placement.host, cpu}] += 1 / static_cast<double>(placement.allowed_cpus.size());
    }
    if (placement.cpu_quota) {
      ++ranks_in_quota[{placement.host, placement.quota_group}];
    }
  }

  Column<Rank, double> crowding;
  for (const Process& process : trace.ranks) {
    const Placement& placement = process.placement;
    double least = 0;
    for (const std::uint32_t cpu : placement.allowed_cpus) {
      const double load = cpu_load[{placement.host, cpu}];
      least = least == 0 ? load : std::min(least, load);
    }
    if (placement.cpu_quota.value_or(0) > 0) {
      least = std::max(
          least, ranks_in_quota[{placement.host, placement.quota_group}] / *placement.cpu_quota);
    }
    crowding.push_back(placement.host.valid() ? least : 0);
  }
  return crowding;
}

Duration time_outside_mpi(const Calls& calls, const Thread& thread, TimeRange range) {
  Duration time = range.length();
  for (const CallId call : calls.overlapping(thread.calls, range)) {
    time -= calls.time_in_mpi(call, calls.range(call).overlap(range));
  }
  return time;
}

std::vector<CpuLoss> losses_of(const Calls& calls, const Thread& thread) {
  std::vector<CpuLoss> losses;
  for (std::size_t next = 1; next < thread.scheduler.size(); ++next) {
    const SchedulerReading& before = thread.scheduler[next - 1];
    const SchedulerReading& after = thread.scheduler[next];
    const TimeRange range{before.time, after.time};
    const Duration queued = after.run_queue_wait - before.run_queue_wait;
    if (share(queued, range.length()) < trifling_share) {
      continue;
    }
    // MPI spins while it waits, so sleep is taken to lie outside it as far as it fits there.
    const Duration awake =
        std::clamp(queued + after.cpu_time - before.cpu_time, Duration::zero(), range.length());
    const Duration outside = time_outside_mpi(calls, thread, range);
    const double of_awake = std::min(1.0, share(queued, awake));
    const double of_outside = std::max(0.0, 1 - share(range.length() - awake, outside)) * of_awake;
    losses.push_back({range, static_cast<float>(of_outside), static_cast<float>(of_awake),
                      scaled(outside, of_outside)});
  }
  return losses;
}

}  // namespace

bool CpuWaits::is_crowded(Rank rank) const {
  constexpr double rounding = 1e-6;
  return ranks_per_cpu[rank] > 1 + rounding;
}

CpuWaits find_cpu_waits(const Trace& trace, const Efficiency& efficiency,
                        const shards::Exchange& exchange) {
  CpuWaits waits{ranks_per_cpu(trace), sum_cpu_counters(trace, efficiency, exchange)};
  waits.while_computing.resize(trace.ranks.size());
  waits.losses.resize(trace.ranks.size());
  for_each_rank(trace, {}, {}, [&](Rank rank) {
    const RankTime& time = efficiency.ranks[rank];
    for (const Thread& thread : trace.ranks[rank].threads) {
      Duration lost{};
      for (const CpuLoss& loss :
           waits.losses[rank].emplace_back(losses_of(trace.ranks[rank].calls, thread))) {
        lost += scaled(loss.time_outside_mpi,
                       share(loss.range.overlap(time.working), loss.range.length()));
      }
      waits.while_computing[rank] = std::clamp(lost, waits.while_computing[rank], time.computing);
    }
  });
  shards::share_by_rank(exchange, trace, waits.while_computing);
  return waits;
}

Duration time_lost(std::span<const CpuLoss> losses, TimeRange stretch) {
  Duration time{};
  for (auto loss =
           std::partition_point(losses.begin(), losses.end(),
                                [&](const CpuLoss& one) { return one.range.end <= stretch.begin; });
       loss != losses.end() && loss->range.begin < stretch.end; ++loss) {
    time += scaled(loss->range.overlap(stretch), loss->outside_mpi);
  }
  return std::min(time, stretch.length());
}

}  // namespace landfall::analysis
