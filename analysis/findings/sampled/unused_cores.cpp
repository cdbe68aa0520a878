// idle_cores where the job was given more cores than it has ranks and threads.
#include <cmath>

#include "analysis/findings/detectors.hpp"
#include "analysis/findings/sampled/sampled_loss.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;
using ledger::Heading;

/// How many cores the rank has threads for. Those outside a team count as far as they were busy.
double cores_in_use(const Context& context, Rank rank) {
  const ledger::Account& account = context.analysis.accounts[rank];
  const std::optional<CpuTotals>& totals = context.cpu.totals[rank];
  return std::max(
      {static_cast<double>(context.analysis.cores[rank].team),
       std::ceil(share(account.held() - account[Heading::idle], context.run_time()) - large_share),
       totals ? std::ceil(share(totals->process_on_cpu, totals->working) - large_share) : 1});
}

}  // namespace

std::vector<Finding> find_unused_cores(Context& context) {
  const ledger::Account& all = context.analysis.account;
  // A job whose ranks wait for a GPU, or do little, has no use for more cores.
  if (all.further_cores == Duration::zero() || all[Heading::computing] < beyond_one_hiccup ||
      share(all[Heading::computing], all.of_ranks()) < dominant_share) {
    return {};
  }
  Tallies tallies = tally_ranks(context, [&](Rank rank) {
    const double given = context.analysis.cores[rank].given;
    const ledger::Account& account = context.analysis.accounts[rank];
    const double at_work =
        std::min(1.0, share(account[Heading::computing], context.efficiency.ranks[rank].computing));
    return tally_stretches(context, rank, at_work * (1 - cores_in_use(context, rank) / given),
                           given);
  });
  std::optional<Finding> finding =
      report_if_worthwhile(context, std::move(tallies), Kind::idle_cores);
  if (!finding) {
    return {};
  }
  IdleCores figures{IdleCores::Why::no_threads};
  for (const Rank rank : finding->ranks) {
    figures.cores += context.analysis.cores[rank].given;
    figures.busy_cores += cores_in_use(context, rank);
  }
  figures.code = code_of_ranks(context, finding->ranks, &Sample::is_at_work);
  finding->time = scaled(context.run_time(), figures.cores - figures.busy_cores);
  finding->figures = std::move(figures);
  finding->gain_is_upper_bound = true;
  finding->is_remark = finding->gain < context.threshold(least_share_in_doubt);
  return {*std::move(finding)};
}

}  // namespace landfall::analysis::findings
