// load_imbalance: with even work the run would be shorter, even after the other causes are mended.
#include <numeric>

#include "analysis/code/stretches.hpp"
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/excerpt.hpp"
#include "analysis/findings/waiting/imbalance.hpp"
#include "analysis/findings/waiting/wait_occurrence.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;
using Shape = LoadImbalance::Shape;

/// A rank that is done early waits in MPI_Finalize. In a killed job, an early end shows nothing.
Duration idle_at_end(const Context& context, Rank rank) {
  const Duration idle = context.efficiency.working.end - context.efficiency.ranks[rank].working.end;
  return takes_part(context, rank) && context.trace.run.ending != RunEnding::incomplete &&
                 idle >= beyond_all_hiccups
             ? idle
             : Duration::zero();
}

/// The waits for a culprit or, without any, for anyone. A rank that is done early waits at the end.
RankTallies tally_waits_for(const Context& context, const std::vector<Rank>& culprits, Rank rank) {
  RankTallies found(context);
  const WaitsOfRank waits = context.waits_of(rank);
  for (const WaitId id : waits.ids()) {
    if (is_late_peer(waits.state(id).reason) &&
        (culprits.empty() || std::ranges::binary_search(culprits, waits[id].peer))) {
      found.add({}, occurrence_of(context, rank, id, waits.time(id)));
    }
  }
  if (const Duration idle = idle_at_end(context, rank); idle > Duration::zero()) {
    const Process& process = context.trace.ranks[rank];
    const CallRef last{rank, process.threads[main_thread_of(process)].calls.last.previous()};
    const Time end = context.efficiency.working.end;
    found.add({}, {last, call_site_of(context.trace, last), {end - idle, end}, idle});
  }
  return found;
}

/// Widens the worst instance to its whole step, or else by the wait's length before the wait.
Finding measure_imbalance(const Context& context, const Tally& tally) {
  Finding finding = finding_of(context, tally, Kind::load_imbalance);
  TimeRange& range = finding.worst.range;
  const std::optional<Step> step = step_at(context, range.end);
  range = step ? TimeRange{std::min(range.begin, step->range.begin), step->range.end}
               : TimeRange{std::max(context.efficiency.working.begin, range.begin - range.length()),
                           range.end};
  return finding;
}

/// Where the ranks waited, for anyone, costliest first. Most ranks wait only for a culprit's
/// neighbours, and often in another call than those do. Collective.
std::vector<CallSite> waiting_sites(Context& context) {
  Tallies tallies =
      tally_ranks(context, [&](Rank rank) { return tally_waits_for(context, {}, rank); });
  return add_up(context, tallies).at(0).sites();
}

/// The ranks that waited, for anyone, for more than a tenth of the gain. Collective.
std::vector<Rank> waiting_ranks(const Context& context, Duration gain) {
  TimeByRank times(context.trace.ranks.size());
  for (const Rank rank : context.trace.local_ranks()) {
    times[rank] = idle_at_end(context, rank);
    const WaitsOfRank waits = context.waits_of(rank);
    for (const WaitId id : waits.ids()) {
      times[rank] += waits.time(id);
    }
  }
  shards::share_by_rank(context.exchange, context.trace, times);
  std::vector<Rank> ranks;
  for (const Rank rank : times.ids()) {
    if (times[rank] > gain / order_of_magnitude) {
      ranks.push_back(rank);
    }
  }
  return ranks;
}

}  // namespace

std::vector<Finding> find_load_imbalance(Context& context) {
  // Even work cannot gain more than the mean rank waits, so a run with little waiting needs no
  // replay.
  const TimeByRank costs = context.delay_costs_of_computing();
  Duration waiting = std::reduce(costs.begin(), costs.end());
  std::int64_t ranks = 0;
  for (const Rank rank : context.trace.ranks.ids()) {
    waiting += idle_at_end(context, rank);
    ranks += takes_part(context, rank) ? 1 : 0;
  }
  if (ranks < 2 || context.trace.is_gap_loaded() ||
      waiting / ranks < context.threshold(least_share_gained) / 2) {
    return {};
  }
  std::vector<Finding> findings;
  for (Diagnosis& found : diagnose_imbalance(context, costs)) {
    LoadImbalance& figures = found.figures;
    figures.load_balance = context.efficiency.pop.value_or(PopEfficiencies()).load_balance;
    figures.may_be_noise =
        found.gain < context.threshold(least_share_in_doubt) && !stands_clear(context, figures);
    Tallies tallies = tally_ranks(
        context, [&](Rank rank) { return tally_waits_for(context, found.culprits, rank); });
    for (const Tally& tally : add_up(context, tallies)) {
      Finding& finding =
          findings.emplace_back(report_cause(context, tallies, tally, measure_imbalance));
      finding.time = waiting;
      finding.ranks = waiting_ranks(context, found.gain);
      // Of two ranks, none passes a delay on.
      if (!found.culprits.empty() && ranks > 2) {
        finding.sites = waiting_sites(context);
      }
      finding.culprits = found.culprits;
      if (figures.shape == Shape::slower_host || figures.shape == Shape::slower_socket) {
        finding.culprit_hosts = figures.culprits.hosts;
      }
      finding.figures = figures;
      finding.fix = found.fix;
      finding.gain = found.gain;
      finding.gain_is_upper_bound = figures.gain_if_spread || found.fix.reschedules_tasks;
      finding.is_remark = figures.may_be_noise;
    }
  }
  return findings;
}

}  // namespace landfall::analysis::findings
