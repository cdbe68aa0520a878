#include "report/text/tracer_cost.hpp"

#include <fmt/format.h>

#include "analysis/assumptions.hpp"
#include "analysis/rates.hpp"
#include "model/wording.hpp"

namespace landfall::report {

using namespace model;
using namespace analysis;

TracerCost::TracerCost(const AnalysedRun& run) {
  for (const RankRow& row : run.statistics.ranks) {
    const RankTime& time = run.analysis.efficiency.ranks[row.rank];
    sum += time.tracer;
    working += time.working.length();
    if (const double part = share(time.tracer.total(), time.working.length()); part > most) {
      most = part;
      most_on = row.rank;
    }
  }
}

std::string tracer_notice(const AnalysedRun& run) {
  // The notice is given if any one rank is over this share, since all others may be waiting for it.
  constexpr double least_share_noticed = 0.05;
  constexpr double least_ratio_of_one_rank = 1.25;
  const TracerCost cost(run);
  // Setting up takes a few milliseconds, which is a large share of any tiny run.
  if (cost.most <= least_share_noticed ||
      run.analysis.efficiency.ranks[cost.most_on].tracer.total() < least_cost) {
    return "";
  }
  const double of_all = share(cost.sum.total(), cost.working);
  std::string text =
      fmt::format("The tracer itself took {} of the ranks' time", format_percent(of_all));
  if (of_all <= least_share_noticed || cost.most >= least_ratio_of_one_rank * of_all) {
    text += fmt::format(", and {} of rank {}'s", format_percent(cost.most), cost.most_on.index());
  }
  const TracerTime& sum = cost.sum;
  const char* cause = sum.pauses >= std::max(sum.calls, sum.polls) ? "in pauses"
                      : sum.calls >= sum.polls                     ? "to record many short calls"
                                                                   : "to count empty polls";
  return fmt::format("{}, mainly {}. An untraced run may be faster.", text, cause);
}

}  // namespace landfall::report
