#include "analysis/findings/deadlock/blocked_neighbours.hpp"

#include <algorithm>

#include "analysis/matching/needs.hpp"
#include "analysis/matching/neighbours.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// The neighbourhood collective that is all that `call` waits for; invalid if there is none.
CollectiveId only_exchange_of(const Process& process, CallId call) {
  if (std::ranges::count(process.requests.reported_in, call) > 1) {
    return {};
  }
  const Collectives& rows = process.collectives;
  for (const CollectiveId id : rows.ids()) {
    if (rows.shape[id] == CollectiveShape::neighbourhood && completing_call(process, id) == call) {
      return id;
    }
  }
  return {};
}

struct StandingExchange {
  BlockedCall* call = nullptr;
  Neighbours neighbours;
};

}  // namespace

void add_needs_of_destinations(const Context& context, CallsByRank& calls) {
  std::vector<StandingExchange> exchanges;
  std::vector<shards::Addressed<OperationKey>> questions;
  for (const Rank rank : context.trace.local_ranks()) {
    const Process& process = context.trace.ranks[rank];
    for (BlockedCall& call : calls[rank]) {
      const CollectiveId id =
          call.needs.empty() ? CollectiveId() : only_exchange_of(process, call.call.id);
      // Until some time after the last neighbour came, it may be moving that neighbour's data.
      if (!id.valid() ||
          call.range.end - std::max(call.range.begin, context.dependencies(rank).of(id).entered) <
              proof_of_blocking) {
        continue;
      }
      const Need& need = call.needs.front();
      exchanges.push_back({&call, neighbours_of(process, id, context.matching.eager_limit)});
      for (const Rank peer : exchanges.back().neighbours.all()) {
        questions.emplace_back(peer, need.operation);
      }
    }
  }
  const std::vector<PeerCall> entries = shards::ask(
      context.exchange, context.trace, questions, [&](Rank rank, const OperationKey& key) {
        return entry_into(context.trace, context.matching, rank, key);
      });
  auto entry = entries.begin();
  for (const auto& [call, neighbours] : exchanges) {
    std::vector<Need> absent;
    bool lacks_a_source = false;
    for (const Rank peer : neighbours.all()) {
      if (!(entry++)->valid()) {
        lacks_a_source = lacks_a_source || std::ranges::binary_search(neighbours.sources, peer);
        Need& need = absent.emplace_back(call->needs.front());
        need.peer = peer;
        need.is_neighbour = true;
      }
    }
    if (!lacks_a_source && !neighbours.has_outsiders && !absent.empty()) {
      // The messages to some of them may have gone eagerly.
      call->needs_all = false;
      call->needs = std::move(absent);
    }
  }
}

}  // namespace landfall::analysis::findings
