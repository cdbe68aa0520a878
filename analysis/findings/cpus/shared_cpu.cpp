// oversubscription where each rank has a CPU: its own threads share it, or the rank is bound to one
// that something outside the job uses too.
#include <map>

#include "analysis/findings/detectors.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// Whether the rank's process used all the CPUs that are its share, and its other threads much.
bool loses_to_own_threads(const Context& context, Rank rank, const CpuTotals& totals) {
  return share(totals.process_on_cpu, totals.working) * context.cpu.ranks_per_cpu[rank] >=
             1 - least_share_in_doubt &&
         2 * (totals.process_on_cpu - totals.on_cpu) >= totals.off_cpu &&
         totals.off_cpu >= context.threshold(least_share_in_doubt);
}

/// By host: the CPU time of the ranks' other threads, whose bindings are not on record.
std::map<HostId, Duration> time_of_other_threads(const Context& context) {
  std::map<HostId, Duration> times;
  for (const Rank rank : context.trace.ranks.ids()) {
    const CpuTotals totals = context.cpu.totals[rank].value_or(CpuTotals());
    times[context.trace.ranks[rank].placement.host] +=
        std::max(totals.process_on_cpu - totals.on_cpu, Duration::zero());
  }
  return times;
}

/// Whether the rank is bound, so that it could not move to a free CPU, and neither a quota nor the
/// job's own threads explain its waiting.
bool loses_to_others(const Context& context, const Placement& placement, const CpuTotals& totals,
                     Duration of_other_threads) {
  return placement.allowed_cpus.size() < placement.host_cpus && !placement.cpu_quota &&
         2 * of_other_threads < totals.off_cpu &&
         totals.off_cpu >= context.threshold(least_share_taken_by_others);
}

}  // namespace

std::vector<Finding> find_shared_cpus(Context& context) {
  const std::map<HostId, Duration> of_other_threads = time_of_other_threads(context);
  std::vector<Finding> findings;
  for (const bool with_own_threads : {true, false}) {
    Finding finding{.kind = Kind::oversubscription};
    SharedCpu figures{.with_own_threads = with_own_threads};
    Duration most{};
    for (const Rank rank : context.trace.ranks.ids()) {
      const std::optional<CpuTotals>& totals = context.cpu.totals[rank];
      const Placement& placement = context.trace.ranks[rank].placement;
      if (!totals || context.cpu.is_crowded(rank) || totals->off_cpu < beyond_all_hiccups ||
          !(with_own_threads ? loses_to_own_threads(context, rank, *totals)
                             : loses_to_others(context, placement, *totals,
                                               of_other_threads.at(placement.host)))) {
        continue;
      }
      finding.ranks.push_back(rank);
      figures.totals += *totals;
      if (totals->off_cpu > most) {
        most = totals->off_cpu;
        figures.rank = rank;
        figures.busy_threads = share(totals->process_on_cpu, totals->on_cpu);
      }
    }
    if (!finding.ranks.empty()) {
      finding.time = figures.totals.off_cpu;
      finding.figures = figures;
      add_cpu_evidence(context, figures.rank, finding);
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

}  // namespace landfall::analysis::findings
