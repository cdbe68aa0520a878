#include "analysis/replay/graph.hpp"

#include <algorithm>

#include "analysis/effort.hpp"
#include "analysis/matching/operations.hpp"
#include "analysis/matching/order.hpp"
#include "analysis/parallel.hpp"
#include "analysis/ranges.hpp"
#include "analysis/replay/needs.hpp"
#include "analysis/replay/slices.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis::replay {
namespace {

using namespace model;

void add_local_joins(const Trace& trace, const Matching& matching, Graph& graph) {
  graph.joins.resize(matching.operations().size());
  for (const Rank rank : trace.local_ranks()) {
    const Process& process = trace.ranks[rank];
    graph.ranks[rank].signals.reserve(process.collectives.size());
    for (const CollectiveId id : process.collectives.ids()) {
      if (counts_for_join(process.collectives, id, rank)) {
        const OperationId operation = matching.operation[rank][id];
        const CallId call = process.collectives.call[id];
        Join& join = graph.joins[operation];
        join = {std::max(join.parts == 0 ? Time::min() : join.measured, process.calls.enter[call]),
                join.parts + 1};
        graph.ranks[rank].signals.push_back({call, {Rank(), operation.index()}});
      }
    }
  }
}

/// Collective.
void share_joins(const Matching& matching, const shards::Exchange& exchange, Graph& graph) {
  using Offer = std::pair<Address, Join>;
  using Reply = std::pair<Join, SharedJoin>;
  const auto offer = [&](OperationId id) {
    return std::optional(
        Offer{{matching.members_of(id).front().rank, id.index()}, graph.joins[id]});
  };
  const auto settle = [](const std::vector<Offer>& offers) {
    std::vector<std::size_t> entering;
    Time last = Time::min();
    for (std::size_t at = 0; at < offers.size(); ++at) {
      if (offers[at].second.parts > 0) {
        entering.push_back(at);
        last = std::max(last, offers[at].second.measured);
      }
    }
    std::vector<Reply> replies(offers.size());
    if (entering.empty()) {
      return replies;
    }
    // The shards take turns, so that all bear the same load.
    const std::size_t keeper = entering[offers.front().first.index % entering.size()];
    for (std::size_t at = 0; at < offers.size(); ++at) {
      replies[at].first = {last, offers[at].second.parts};
      if (at != keeper) {
        replies[at].second.keeper = offers[keeper].first;
        replies[keeper].second.others.push_back(offers[at].first);
      }
    }
    replies[keeper].first.parts += static_cast<std::uint32_t>(entering.size() - 1);
    return replies;
  };
  settle_operations<Offer, Reply>(matching, exchange, shared_operations(matching), offer, settle,
                                  [&](OperationId id, Reply reply) {
                                    graph.joins[id] = reply.first;
                                    graph.shared_joins.emplace(id, std::move(reply.second));
                                  });
}

/// Asks the ranks of other shards to signal when they enter a call that a local rank needs.
/// Collective.
void subscribe(const Trace& trace, const shards::Exchange& exchange, Graph& graph) {
  const std::vector<Rank> ranks = trace.local_ranks();
  std::size_t needs = 0;
  for (const Rank rank : ranks) {
    needs += graph.ranks[rank].needs.size();
  }
  std::size_t next_rank = 0;
  std::size_t next_need = 0;
  while (!exchange.is_alone() && exchange.any(next_rank < ranks.size())) {
    std::vector<shards::Addressed<Signal>> subscriptions;
    while (next_rank < ranks.size() && subscriptions.size() < batch_for(needs)) {
      RankGraph& own = graph.ranks[ranks[next_rank]];
      if (next_need == own.needs.size()) {
        ++next_rank;
        next_need = 0;
      } else if (Need& need = own.needs[next_need++]; need.source == Need::Source::remote_call) {
        const Address entry{ranks[next_rank],
                            static_cast<std::uint32_t>(own.remote_entries.size())};
        subscriptions.emplace_back(need.peer, Signal{CallId(need.index), entry});
        need.index = entry.index;
        own.remote_entries.emplace_back();
      }
    }
    const auto times =
        shards::ask(exchange, trace, subscriptions, [&](Rank rank, const Signal& subscription) {
          graph.ranks[rank].signals.push_back(subscription);
          return trace.ranks[rank].calls.enter[subscription.call];
        });
    for (std::size_t at = 0; at < times.size(); ++at) {
      const Address entry = subscriptions[at].second.to;
      graph.ranks[entry.rank].remote_entries[entry.index] = times[at];
    }
  }
}

}  // namespace

Graph build_graph(const Trace& trace, const Analysis& analysis, const Progress& progress,
                  const shards::Exchange& exchange, std::optional<Unbuffered> unbuffered) {
  Graph graph;
  graph.ranks.resize(trace.ranks.size());
  add_local_joins(trace, analysis.matching, graph);
  share_joins(analysis.matching, exchange, graph);
  Column<Rank, std::vector<Need>> needs =
      find_needs(trace, analysis, graph, unbuffered, progress, exchange);
  for (const Rank rank : trace.local_ranks()) {
    graph.ranks[rank].needs = std::move(needs[rank]);
  }
  subscribe(trace, exchange, graph);
  for_each_rank(trace, progress, replaying, [&](Rank rank) {
    if (std::vector<Signal>& signals = graph.ranks[rank].signals;
        !std::ranges::is_sorted(signals, {}, &Signal::call)) {
      sort_stably(signals, [](const Signal& signal) { return signal.call.index(); });
    }
  });
  cut_into_slices(
      trace, analysis.matching,
      clipped(analysis.efficiency.working, {{}, unbuffered ? unbuffered->until : never}), exchange,
      graph);
  return graph;
}

}  // namespace landfall::analysis::replay
