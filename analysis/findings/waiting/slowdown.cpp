// slowdown: the steps grow, and some code grows with them on all ranks.
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/tally.hpp"
#include "analysis/findings/waiting/excess_work.hpp"

namespace landfall::analysis::findings {

using namespace model;

std::vector<Finding> find_slowdown(Context& context) {
  const std::optional<Steps>& steps = context.analysis.steps;
  // Under a sleeping master the steps are tasks, which need not be equally long.
  if (!steps || !steps->drift || context.trace.is_gap_loaded() ||
      !ranks_that_only_sleep(context).empty()) {
    return {};
  }
  const Drift drift = *steps->drift;
  const bool most_grow = drift.is_clear && drift.late > drift.early;
  const bool some_grow = context.trace.ranks.size() >= least_for_a_majority &&
                         !is_nearly_all(drift.mean_early, drift.mean_late);
  if (!most_grow && !some_grow) {
    return {};
  }
  const std::optional<ledger::Growth> growth = context.work().growth();
  if (!growth) {
    return {};
  }
  const replay::Fix fix = context.work().without_growth();
  Tallies tallies = tally_ranks(context, [&](Rank rank) {
    RankTallies found(context);
    for (const replay::Saving& saving : (*fix.savings.front())[rank]) {
      found.add({}, {{rank, saving.call},
                     call_site_of(context.trace, {rank, saving.call}),
                     saving.range,
                     scaled(saving.range.length(), saving.outside_mpi)});
      found.savings[{}].push_back(saving);
    }
    return found;
  });
  std::optional<Finding> finding =
      report_if_worthwhile(context, std::move(tallies), Kind::slowdown);
  if (!finding) {
    return {};
  }
  finding->figures = Slowdown{*growth, drift, growing_code(context)};
  // The machine that a few ranks share can itself become slower: a little over many steps, and to
  // half its speed over a few, when something starts on a core's other hardware thread.
  const std::uint64_t steps_in_a_quarter = steps->count / 4;
  const bool may_be_a_moment =
      steps_in_a_quarter < least_for_a_majority && drift.late < 2 * drift.early;
  finding->is_remark = context.trace.ranks.size() < least_for_a_majority &&
                       (finding->gain < context.threshold(least_share_in_doubt) || may_be_a_moment);
  return {*std::move(finding)};
}

}  // namespace landfall::analysis::findings
