// A receive waits because its message has not been sent yet.
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/phrases.hpp"
#include "analysis/findings/waiting.hpp"

namespace landfall::analysis::findings {

using namespace model;

std::vector<Finding> find_late_sender(Context& context) {
  std::vector<Finding> findings;
  for (const Group& group : waits_worth_reporting(context, Reason::late_sender)) {
    Finding finding = explain_waits(context, group, Kind::late_sender, "to send");
    const Rank late = group.main_peer();
    finding.title = late.valid() ? capitalised(format_rank(late)) + " sends late"
                                 : "Receives wait for late senders";
    finding.advice =
        "The network is not at fault. Send as soon as the data is ready, or give the sender less "
        "to do before the send, or let the receiver do other work before it waits.";
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace landfall::analysis::findings
