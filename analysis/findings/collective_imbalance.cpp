// Ranks wait in a collective for the last one to enter it.
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/phrases.hpp"
#include "analysis/findings/waiting.hpp"

namespace landfall::analysis::findings {

using namespace model;

std::vector<Finding> find_collective_imbalance(Context& context) {
  std::vector<Finding> findings;
  for (const Group& group : waits_worth_reporting(context, Reason::late_arrival)) {
    Finding finding = explain_waits(context, group, Kind::collective_imbalance, "to arrive");
    const Rank late = group.main_peer();
    const std::string& name = function_of(context.trace, finding.sites.front());
    finding.title = late.valid()
                        ? fmt::format("{} enters {} last", capitalised(format_rank(late)), name)
                        : fmt::format("Ranks reach {} at different times", name);
    finding.advice = fmt::format(
        "{} itself is not what takes this time. {}", name,
        late.valid() ? fmt::format("Move work from {} to the others, between these calls.",
                                   format_rank(late))
                     : "Share out the work between these calls more evenly.");
    if (const auto& pop = context.efficiency.pop) {
      finding.evidence.push_back({"load_balance", pop->load_balance});
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace landfall::analysis::findings
