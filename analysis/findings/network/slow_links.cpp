// slow_transfer: the link of one host, or the uplink of several, is far slower than the others.
#include <array>
#include <optional>

#include "analysis/findings/detectors.hpp"
#include "analysis/findings/network/transfer_excess.hpp"
#include "analysis/ledger/rank_sets.hpp"
#include "analysis/ledger/routes.hpp"

namespace landfall::analysis::findings {

using namespace model;

std::vector<Finding> find_slow_links(Context& context, const CallCosts& costs) {
  const Trace& trace = context.trace;
  if (trace.definitions.hosts.size() < 2) {
    return {};
  }
  const ledger::NetworkBaseline& network = context.network();
  const std::optional<ledger::SlowLinks> slow = network.slow_links();
  if (!slow) {
    return {};
  }
  // A class that has no healthy route to compare with is taken to suffer as the others do.
  const auto excess_in = [&](const ledger::TransferClass& of_class) {
    const auto found = slow->share_in_excess.find(of_class);
    return found != slow->share_in_excess.end()  ? found->second
           : of_class.bytes >= slow->worst.bytes ? 1 - 1 / slow->factor
                                                 : 0;
  };
  const auto of_message = [&](RequestRef request) {
    const Requests& requests = trace.ranks[request.rank].requests;
    const std::array hosts{host_of(trace, request.rank), host_of(trace, requests.peer[request.id])};
    return ledger::crosses(hosts, slow->hosts)
               ? excess_in(network.class_of(requests.bytes[request.id]))
               : 0;
  };
  const auto of_collective = [&](CollectiveRef part) {
    const Collectives& rows = trace.ranks[part.rank].collectives;
    return ledger::crosses(context.hosts.of(rows.communicator[part.id]), slow->hosts)
               ? excess_in(network.class_of(part))
               : 0;
  };
  const auto appraise = [&](Finding& finding) {
    // Under a master, a slow link also makes each batch of tasks end unevenly. If some workers are
    // slow too, that gain is left to their finding.
    if (has_master(context.analysis.roles) && !context.work().slow_ranks()) {
      finding.fix = context.with_tasks_rescheduled(finding.fix.value_or(replay::Fix()));
      finding.gain_is_upper_bound = true;
    }
    return gain_of_its_time(context, finding);
  };
  std::optional<Finding> finding =
      report_if_worthwhile(context, tally_transfers(context, costs, of_message, of_collective),
                           Kind::slow_transfer, appraise);
  if (!finding) {
    return {};
  }
  finding->culprit_hosts = slow->hosts;
  finding->culprits = ledger::ranks_on(trace, slow->hosts);
  finding->figures = SlowLink{slow->is_shared, slow->worst, slow->slow, slow->usual};
  return {*std::move(finding)};
}

}  // namespace landfall::analysis::findings
