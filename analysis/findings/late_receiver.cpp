// A send waits because its receive has not been posted yet.
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/phrases.hpp"
#include "analysis/findings/waiting.hpp"

namespace landfall::analysis::findings {

using namespace model;

std::vector<Finding> find_late_receiver(Context& context) {
  std::vector<Finding> findings;
  for (const Group& group : waits_worth_reporting(context, Reason::late_receiver)) {
    Finding finding = explain_waits(context, group, Kind::late_receiver, "to post the receive");
    const Rank late = group.main_peer();
    finding.title = late.valid() ? capitalised(format_rank(late)) + " receives late"
                                 : "Sends wait for late receivers";
    finding.advice =
        "These sends cannot finish before their receives are posted. Receive earlier, or send with "
        "MPI_Isend and do other work before waiting for it.";
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace landfall::analysis::findings
