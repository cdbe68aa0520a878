// communication_bound: once the other causes are mended, a third of the run is still the moving of
// data.
#include <mutex>

#include "analysis/findings/costs/call_costs.hpp"
#include "analysis/findings/detectors.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

Duration mean_computing(const Efficiency& efficiency) {
  Duration sum{};
  for (const RankTime& time : efficiency.ranks) {
    sum += time.computing;
  }
  return sum / std::ssize(efficiency.ranks);
}

}  // namespace

std::vector<Finding> find_communication_bound(Context& context, const CallCosts& costs) {
  // A program that hardly computes is a benchmark, and communicating is what it is for.
  if (context.trace.ranks.size() < 2 || 1 - context.efficiency.transfer < dominant_share ||
      mean_computing(context.efficiency) < scaled(context.run_time(), least_share_gained)) {
    return {};
  }
  replay::Fix fix = context.earlier_fixes.value_or(replay::Fix());
  const Duration mended = std::min(context.best_time, context.replay_with(fix).time());
  fix.what_if.ideal_network = true;
  Duration gain = mended - context.replay_with(fix).time();
  if (gain < context.threshold(dominant_share)) {
    return {};
  }

  CommunicationBound figures;
  std::map<CallSite, Volume> by_site;
  std::mutex mutex;
  Tallies tallies = tally_ranks(context, [&](Rank rank) {
    RankTallies found(context);
    std::map<CallSite, Volume> own;
    costs.for_each(rank, [&](const CallCost& cost) {
      if (cost.moved.transfer_kind != TransferKind::none &&
          cost.moved.transfer_kind != TransferKind::file) {
        found.add({}, cost.occurrence(cost.range.length()));
        own[cost.site] +=
            {cost.moved.done.count, cost.moved.done.whole_bytes(), cost.range.length()};
      }
    });
    const std::lock_guard lock(mutex);
    add_by_key(by_site, own);
    return found;
  });
  const std::vector<Tally> sums = add_up(context, tallies);
  // If one call has half of the time, the cause is that call and not the amount of communication.
  if (sums.empty() || 2 * sums.front().worst.time > sums.front().most_on_one_rank()) {
    return {};
  }
  // An ideal network would seem to end the calls in which an incomplete run hangs.
  if (context.trace.run.ending == RunEnding::incomplete) {
    gain = std::min(gain, sums.front().most_on_one_rank());
    if (gain < context.threshold(dominant_share)) {
      return {};
    }
  }
  Finding finding = report_cause(context, tallies, sums.front(), Kind::communication_bound);
  for (const auto& [site, volume] : shards::sum_by_key(context.exchange, std::move(by_site))) {
    figures.all += volume;
    figures.costliest = site == finding.sites.front() ? volume : figures.costliest;
  }
  figures.is_latency = figures.costliest.bytes <= figures.costliest.transfers * small_bytes;
  figures.steps = context.analysis.steps ? context.analysis.steps->count : 0;
  figures.share_of_run = share(finding.time / std::ssize(context.trace.ranks), context.run_time());
  finding.figures = figures;
  finding.gain = gain;
  finding.gain_is_upper_bound = true;
  return {std::move(finding)};
}

}  // namespace landfall::analysis::findings
