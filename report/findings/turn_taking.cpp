// The words for a chain of sends, and for service in a fixed order.
#include "analysis/matching/transport.hpp"
#include "report/findings/kinds.hpp"

namespace landfall::report {

using namespace model;
using namespace analysis;
using namespace analysis::findings;

std::string describe(const Transport::Limit& limit) {
  return fmt::format("{} is {}, with the header", limit.setting, limit.bytes);
}

FindingText phrase(const Trace& trace, const Finding& finding, const SendChain& chain) {
  FindingText text{.title = "Blocking sends make the ranks take turns",
                   .on_gain = "if no send waited for its receive"};
  text.summary = fmt::format(
      "{} blocks until its receiver has got rid of a send of its own, so the ranks go on one after "
      "another. That holds up {}. Even work would not end it.",
      describe(trace, finding.sites), format_ranks(finding.ranks));
  text.advice =
      "Post each receive with MPI_Irecv before the send, or use MPI_Isend and wait for it after "
      "the receive.";
  text.evidence = {
      {"pattern", std::string("chain_of_sends")}, {"sends", chain.sends}, {"bytes", chain.bytes}};
  const std::optional<Transport::Limit> eager =
      Transport(trace).eager_limit(chain.sender, chain.receiver);
  if (chain.is_synchronous) {
    text.summary += " A synchronous send always waits for its receive.";
  } else if (eager && eager->is_exceeded_by(chain.bytes)) {
    text.summary += fmt::format(" The sends block because {} is above the eager limit ({}).",
                                format_bytes(chain.bytes), describe(*eager));
    text.evidence.push_back({"eager_limit_bytes", eager->bytes});
  } else {
    text.summary += fmt::format(
        " The library did not buffer these messages of {}, as happens above its eager limit.",
        format_bytes(chain.bytes));
  }
  return text;
}

FindingText phrase(const Trace& trace, const Finding& finding, const FixedOrder& order) {
  return {.title = capitalised(format_rank(order.server)) + " serves the others in a fixed order",
          .summary = fmt::format(
              "{} waits in {} for one rank while the messages of others are there. {} waited {}{} "
              "for that, with {}.",
              capitalised(format_rank(order.server)), describe(trace, order.waits_in),
              capitalised(format_ranks(finding.ranks)), format_duration(finding.time),
              summed_over(finding.ranks), format_count(order.requests, "ready message")),
          .advice =
              "Take whichever message comes first: receive from MPI_ANY_SOURCE, or post a "
              "receive for each rank and use MPI_Waitany.",
          .evidence = {{"pattern", std::string("fixed_order")},
                       {"requests", order.requests},
                       {"waits_in", describe(trace, order.waits_in)}},
          .on_gain = "if ready ranks were served at once and shared the work"};
}

}  // namespace landfall::report
