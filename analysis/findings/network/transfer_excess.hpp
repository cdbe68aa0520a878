// What the detectors of slow links and of placement share.
#pragma once

#include <algorithm>

#include "analysis/findings/costs/call_costs.hpp"
#include "analysis/matching/needs.hpp"

namespace landfall::analysis::findings {

inline model::HostId host_of(const model::Trace& trace, model::Rank rank) {
  return rank.index() < trace.ranks.size() ? trace.ranks[rank].placement.host : model::HostId();
}

/// Tallies the excess of each call as the greatest share that `of_message(RequestRef)` or
/// `of_collective(CollectiveRef)` gives for what the call moved.
template <class OfMessage, class OfCollective>
Tallies tally_transfers(const Context& context, const CallCosts& costs, OfMessage of_message,
                        OfCollective of_collective) {
  return tally_ranks(context, [&](model::Rank rank) {
    const model::Process& process = context.trace.ranks[rank];
    model::Column<model::CallId, float> shares(process.calls.size());
    const auto raise = [&](model::CallId call, double part) {
      if (call.valid()) {
        shares[call] = std::max(shares[call], static_cast<float>(part));
      }
    };
    for (const model::RequestId id : process.requests.ids()) {
      if (process.requests.traits[id].kind <= model::RequestKind::receive) {
        raise(process.requests.reported_in[id], of_message(model::RequestRef{rank, id}));
      }
    }
    for (const model::CollectiveId id : process.collectives.ids()) {
      raise(completing_call(process, id), of_collective(model::CollectiveRef{rank, id}));
    }
    RankTallies found(context);
    costs.for_each(
        rank, [&](model::CallId call) { return shares[call] > 0; },
        [&](const CallCost& cost) {
          found.add_excess_work({}, cost.occurrence(scaled(cost.time, shares[cost.call.id])));
          found.claim(cost.range);
        });
    return found;
  });
}

}  // namespace landfall::analysis::findings
