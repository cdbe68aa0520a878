// A receive waits because its message has not been sent yet.
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/waiting.hpp"

namespace landfall::analysis::findings {

std::vector<Finding> find_late_sender(Context& context) {
  return report_late_side(
      context,
      {.kind = Kind::late_sender,
       .reason = Reason::late_sender,
       .to_do_what = "to send",
       .does_late = "sends late",
       .title_without_rank = "Receives wait for late senders",
       .advice = "The network is not at fault. Send as soon as the data is ready, or give the "
                 "sender less to do before the send."});
}

}  // namespace landfall::analysis::findings
