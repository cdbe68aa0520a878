// Ranks that sleep while others work: idle_cores for a master on a core of its own, and
// load_imbalance for workers that have run out of tasks. Sleep between two polls is no wait state,
// and a replay cannot give work to a rank that has none. So these gains come from the ledger.
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/sampled/sampled_loss.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;
using ledger::Heading;

Duration work_on_cpu(const Context& context, Rank rank) {
  return context.analysis.accounts[rank][Heading::computing];
}

bool may_have_sleepers(const Context& context) {
  return context.analysis.account.asleep >= beyond_one_hiccup &&
         context.trace.run.ending != RunEnding::incomplete;
}

/// The finding of the ranks that slept for `time`, with a gain that is known.
std::optional<Finding> report_sleep(Context& context, Kind kind, const std::vector<Rank>& ranks,
                                    Duration time, Duration gain) {
  Tallies tallies = tally_ranks(context, [&](Rank rank) {
    return tally_stretches(context, rank, std::ranges::binary_search(ranks, rank) ? 1 : 0, 1);
  });
  std::optional<Finding> finding = report_if_worthwhile(context, std::move(tallies), kind,
                                                        [&](Finding& /*finding*/) { return gain; });
  if (finding) {
    finding->time = time;
    finding->fix.reset();
    finding->gain_is_upper_bound = true;
    finding->is_remark = gain < context.threshold(large_share);
  }
  return finding;
}

}  // namespace

std::vector<Rank> ranks_that_only_sleep(const Context& context) {
  Duration most{};
  for (const Rank rank : context.trace.ranks.ids()) {
    most = std::max(most, work_on_cpu(context, rank));
  }
  std::vector<Rank> ranks;
  for (const Rank rank : context.trace.ranks.ids()) {
    const ledger::Account& account = context.analysis.accounts[rank];
    if (2 * most > context.run_time() && is_most(most - work_on_cpu(context, rank), most) &&
        2 * account.asleep > context.run_time() - account[Heading::without_cpu]) {
      ranks.push_back(rank);
    }
  }
  return ranks;
}

std::vector<Finding> find_sleeping_ranks(Context& context) {
  if (!may_have_sleepers(context)) {
    return {};
  }
  // If other ranks wait for a rank's sleep, it stands for that rank's work, and its core is not
  // spare.
  const Column<Rank, Duration> caused = context.delay_costs_of_computing();
  std::vector<Rank> sleepers = ranks_that_only_sleep(context);
  std::erase_if(sleepers, [&](Rank rank) {
    return context.cpu.ranks_per_cpu[rank] == 0 || context.cpu.is_crowded(rank) ||
           share(caused[rank], context.analysis.accounts[rank].asleep) >= dominant_share;
  });
  Duration asleep{};
  Duration work = context.analysis.account[Heading::computing];
  for (const Rank rank : sleepers) {
    asleep += context.analysis.accounts[rank].asleep;
    work -= work_on_cpu(context, rank);
  }
  const std::int64_t ranks = std::ssize(context.trace.ranks);
  const std::int64_t others = ranks - std::ssize(sleepers);
  if (sleepers.empty() || 2 * work <= others * context.run_time()) {
    return {};
  }
  const Duration gain = std::min(asleep, work / others * std::ssize(sleepers)) / ranks;
  std::optional<Finding> finding = report_sleep(context, Kind::idle_cores, sleepers, asleep, gain);
  if (!finding) {
    return {};
  }
  finding->culprits = sleepers;
  finding->figures = IdleCores{IdleCores::Why::sleeping_rank, static_cast<double>(ranks),
                               static_cast<double>(ranks) - share(asleep, context.run_time()),
                               code_of_ranks(context, sleepers, &Sample::is_asleep)};
  return {*std::move(finding)};
}

/// The gain is the busiest worker's work beyond the mean, but no more than the mean worker slept.
std::vector<Finding> find_uneven_tasks(Context& context) {
  const auto has_it_already = [](const Finding& one) {
    return one.kind == Kind::load_imbalance && !one.is_remark;
  };
  if (!may_have_sleepers(context) || std::ranges::any_of(context.found, has_it_already)) {
    return {};
  }
  const std::vector<Rank> masters = ranks_that_only_sleep(context);
  std::vector<Rank> workers;
  Duration work{};
  for (const Rank rank : context.trace.ranks.ids()) {
    if (!std::ranges::binary_search(masters, rank)) {
      workers.push_back(rank);
      work += work_on_cpu(context, rank);
    }
  }
  const auto work_of_rank = [&](Rank rank) { return work_on_cpu(context, rank); };
  const auto [least, busiest] = std::ranges::minmax(workers, {}, work_of_rank);
  const Duration mean = work / std::ssize(workers);
  const Duration excess = work_of_rank(busiest) - mean;

  std::vector<Rank> napping;
  std::vector<Rank> culprits;
  Duration naps{};
  for (const Rank rank : workers) {
    if (work_of_rank(rank) < mean && !is_negligible(context.analysis.accounts[rank].naps, excess)) {
      napping.push_back(rank);
      naps += context.analysis.accounts[rank].naps;
    } else if (2 * (work_of_rank(rank) - mean) >= excess) {
      culprits.push_back(rank);
    }
  }
  std::optional<Finding> finding = report_sleep(context, Kind::load_imbalance, napping, naps,
                                                std::min(excess, naps / std::ssize(workers)));
  if (!finding) {
    return {};
  }
  finding->culprits = std::move(culprits);
  finding->figures = UnevenTasks{busiest, work_of_rank(busiest), least, work_of_rank(least),
                                 code_of_ranks(context, {busiest}, &Sample::is_at_work)};
  return {*std::move(finding)};
}

}  // namespace landfall::analysis::findings
