// oversubscription: more ranks than CPUs share a host, a binding or a quota, and wait for each
// other's CPUs. Time that an earlier finding explains does not count, nor does a master that only
// sleeps.
#include <set>

#include "analysis/findings/detectors.hpp"
#include "analysis/findings/tally.hpp"
#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// The crowded ranks of one host.
struct CrowdedHost {
  HostId host;
  std::vector<Rank> ranks;  ///< Whether or not their calls were recorded and loaded.
  Duration off_cpu{};       ///< Without the time that another finding explains.
  Duration most_on_one_rank{};
  Rank worst_rank;
};

/// Each crowded rank's time without a CPU that no other finding explains. Collective.
Column<Rank, Duration> unexplained_cpu_waits(const Context& context) {
  Column<Rank, Duration> waits(context.trace.ranks.size());
  for (const Rank rank : context.trace.local_ranks()) {
    if (context.cpu.is_crowded(rank)) {
      const RunQueue queue = run_queue_of(context.trace.ranks[rank]);
      for_each_outside(context.claims(rank), context.efficiency.ranks[rank].working,
                       [&](TimeRange part) { waits[rank] += queue.estimate(part); });
    }
  }
  shards::share_by_rank(context.exchange, context.trace, waits);
  return waits;
}

/// The figures of one crowd's host.
Oversubscription capacity_of(const Trace& trace, const CrowdedHost& crowd) {
  std::set<std::uint32_t> cpus;
  std::set<std::uint32_t> cores;
  std::map<std::string_view, double> quotas;
  for (const Rank rank : crowd.ranks) {
    const Placement& placement = trace.ranks[rank].placement;
    cpus.insert(placement.allowed_cpus.begin(), placement.allowed_cpus.end());
    cores.insert(placement.cores.begin(), placement.cores.end());
    if (placement.cpu_quota) {
      quotas[placement.quota_group] = *placement.cpu_quota;
    }
  }
  double quota = 0;
  for (const auto& entry : quotas) {
    quota += entry.second;
  }
  const auto threads = static_cast<double>(cpus.size());
  const bool limited_by_quota = quota > 0 && (cpus.empty() || quota < threads);
  const double usable = limited_by_quota ? quota : threads;
  return {.host = crowd.host,
          .ranks = crowd.ranks.size(),
          .hardware_threads = cpus.size(),
          .cores = cores.size(),
          .quota = limited_by_quota ? std::optional(quota) : std::nullopt,
          .usable_cpus = usable,
          .ranks_per_core =
              static_cast<double>(crowd.ranks.size()) /
              (limited_by_quota || cores.empty() ? usable : static_cast<double>(cores.size()))};
}

/// The worst first. Collective.
std::vector<CrowdedHost> starved_hosts(const Context& context) {
  const Column<Rank, Duration> waits = unexplained_cpu_waits(context);
  std::map<HostId, CrowdedHost> by_host;
  for (const Rank rank : context.trace.ranks.ids()) {
    if (!context.cpu.is_crowded(rank)) {
      continue;
    }
    const Process& process = context.trace.ranks[rank];
    const Duration off_cpu = waits[rank];
    CrowdedHost& crowd = by_host[process.placement.host];
    crowd.host = process.placement.host;
    crowd.ranks.push_back(rank);
    crowd.off_cpu += off_cpu;
    if (off_cpu > crowd.most_on_one_rank) {
      crowd.most_on_one_rank = off_cpu;
      crowd.worst_rank = rank;
    }
  }
  std::vector<CrowdedHost> crowds;
  const std::vector<Rank> sleepers = ranks_that_only_sleep(context);
  for (auto& [host, crowd] : by_host) {
    const auto awake = std::ranges::count_if(
        crowd.ranks, [&](Rank rank) { return !std::ranges::binary_search(sleepers, rank); });
    const bool has_enough =
        awake < std::ssize(crowd.ranks) &&
        static_cast<double>(awake) <= capacity_of(context.trace, crowd).usable_cpus;
    if (!has_enough && crowd.most_on_one_rank >= context.threshold(least_share_in_doubt)) {
      crowds.push_back(std::move(crowd));
    }
  }
  std::stable_sort(crowds.begin(), crowds.end(), [](const CrowdedHost& a, const CrowdedHost& b) {
    return a.off_cpu > b.off_cpu;
  });
  return crowds;
}

/// The few readings over which a rank waited longest: enough to show the ranks taking turns.
TimeRange worst_range(const Context& context, Rank rank) {
  const RunQueue queue = run_queue_of(context.trace.ranks[rank]);
  const std::span<const SchedulerReading> readings = queue.readings();
  TimeRange worst;
  Duration most = Duration::min();
  for (std::size_t first = 0; first + 1 < readings.size(); ++first) {
    const std::size_t last = std::min(first + least_for_a_pattern, readings.size() - 1);
    const TimeRange range = clipped({readings[first].time, readings[last].time},
                                    context.efficiency.ranks[rank].working);
    if (const Duration wait = queue.estimate(range); wait > most) {
      most = wait;
      worst = range;
    }
  }
  return worst;
}

/// The longest call of `rank` within `range`; invalid if it made none.
Occurrence longest_call(const Trace& trace, Rank rank, TimeRange range) {
  const Process& process = trace.ranks[rank];
  Occurrence longest;
  for (const Thread& thread : process.threads) {
    for (const CallId id : process.calls.overlapping(thread.calls, range)) {
      if (const Duration time = process.calls.range(id).overlap(range); time > longest.time) {
        longest = {.call = {rank, id}, .site = call_site_of(trace, {rank, id}), .time = time};
      }
    }
  }
  return longest;
}

}  // namespace

void add_cpu_evidence(const Context& context, Rank rank, Finding& finding) {
  finding.worst.range = context.from_rank(rank, [&] { return worst_range(context, rank); });
  const Occurrence longest = context.from_rank(
      rank, [&] { return longest_call(context.trace, rank, finding.worst.range); });
  if (longest.call.valid()) {
    finding.worst.calls = {longest.call};
    finding.worst.site = longest.site;
    finding.sites = {longest.site};
  }
  finding.culprits = finding.ranks;
  finding.fix = context.with_own_cpus();
}

std::vector<Finding> find_oversubscription(Context& context) {
  const std::vector<CrowdedHost> crowds = starved_hosts(context);
  if (crowds.empty()) {
    return {};
  }
  Finding finding{.kind = Kind::oversubscription};
  Oversubscription figures = capacity_of(context.trace, crowds.front());
  figures.crowded_hosts = crowds.size();
  for (const CrowdedHost& crowd : crowds) {
    finding.time += crowd.off_cpu;
    for (const Rank rank : crowd.ranks) {
      if (const std::optional<CpuTotals>& totals = context.cpu.totals[rank]) {
        finding.ranks.push_back(rank);
        figures.totals += *totals;
      }
    }
  }
  std::sort(finding.ranks.begin(), finding.ranks.end());
  finding.figures = figures;

  add_cpu_evidence(context, crowds.front().worst_rank, finding);
  return {finding};
}

}  // namespace landfall::analysis::findings
