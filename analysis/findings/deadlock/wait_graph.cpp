// Deadlock detection on an AND-OR wait-for graph. It releases every rank that may still act, then
// every call that those could release, and so on. The ranks that are left can never go on.
//
// A rank may still act if it is outside MPI or polling, has a thread that may yet call MPI, has a
// record that stops early, or has called MPI_Abort. A rank in MPI_Finalize never acts again.
#include "analysis/findings/deadlock/wait_graph.hpp"

#include <map>

#include "analysis/hangs/endings.hpp"
#include "analysis/matching/outsiders.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

using NodeId = Id<struct NodeTag>;

/// Conditions that hold once all, or any one, of their inputs do.
class Conditions {
 public:
  /// A condition without inputs holds only if it is released.
  NodeId add(bool needs_all) { return nodes_.add({.needs_all = needs_all}); }

  void connect(NodeId input, NodeId output) {
    nodes_[input].outputs.push_back(output);
    ++nodes_[output].open_inputs;
  }

  /// Makes `first` hold, and all that follows from it. Call it only after the last `connect`.
  void release(NodeId first) {
    std::vector<NodeId> released{first};
    while (!released.empty()) {
      Node& node = nodes_[released.back()];
      released.pop_back();
      if (std::exchange(node.holds, true)) {
        continue;
      }
      for (const NodeId output : node.outputs) {
        if (--nodes_[output].open_inputs == 0 || !nodes_[output].needs_all) {
          released.push_back(output);
        }
      }
    }
  }

  bool holds(NodeId id) const { return nodes_[id].holds; }

 private:
  struct Node {
    bool needs_all = false;
    bool holds = false;
    std::size_t open_inputs = 0;
    std::vector<NodeId> outputs;
  };

  Column<NodeId, Node> nodes_;
};

/// A node for each rank, and one for each group of ranks that calls wait for.
class WaitForNodes {
 public:
  WaitForNodes(const Trace& trace, const BlockedCalls& blocked)
      : trace_(trace), blocked_(blocked), outsiders_(trace.definitions) {
    for (std::size_t rank = 0; rank < trace.ranks.size(); ++rank) {
      conditions.add(false);
    }
    outsider = conditions.add(false);
    nobody_ = conditions.add(false);
  }

  NodeId node_of(Rank rank) const {
    return rank.index() < trace_.ranks.size() ? NodeId(rank.index()) : outsider;
  }

  NodeId node_of(Rank rank, const Need& need) {
    if (need.mismatched) {
      return nobody_;
    }
    if (need.peer.valid()) {
      return node_of(need.peer);
    }
    if ((need.what != Awaited::collective || need.any_absent) &&
        outsiders_.may_be_in(need.communicator)) {
      return outsider;
    }
    if (need.what == Awaited::collective) {
      NodeId& node = collectives_[{need.operation, need.any_absent}];
      if (!node.valid()) {
        node = group(blocked_.absent_from.at(need.operation), !need.any_absent);
      }
      return node;
    }
    const std::span<const Rank> senders = senders_on(trace_, need.communicator, rank);
    NodeId& node = any_source_[senders.data()];
    if (!node.valid()) {
      node = group(senders, false);
    }
    return node;
  }

  Conditions conditions;
  NodeId outsider;  ///< A process outside the job, of which nothing is known.

 private:
  NodeId group(std::span<const Rank> ranks, bool needs_all) {
    const NodeId node = conditions.add(needs_all);
    for (const Rank rank : ranks) {
      conditions.connect(node_of(rank), node);
    }
    return ranks.empty() ? outsider : node;
  }

  const Trace& trace_;
  const BlockedCalls& blocked_;
  Outsiders outsiders_;
  NodeId nobody_;
  std::map<std::pair<OperationKey, bool>, NodeId> collectives_;
  std::map<const Rank*, NodeId> any_source_;
};

/// MPICH's MPI_Abort can return before the job is killed. Whatever the rank enters then, the job
/// ended by the abort and not by a hang.
bool has_aborted(const Trace& trace, Rank rank) {
  const Column<CallId, RegionId>& regions = trace.ranks[rank].calls.region;
  return std::any_of(regions.begin(), regions.end(), [&](RegionId region) {
    return trace.definitions.regions[region].name == "MPI_Abort";
  });
}

}  // namespace

std::span<const Rank> senders_on(const Trace& trace, CommunicatorId id, Rank rank) {
  const Communicator& communicator = trace.definitions.communicators[id];
  if (!communicator.group.valid()) {
    return {};
  }
  const std::vector<Rank>& group = trace.definitions.groups[communicator.group];
  const bool far_side_is_other =
      communicator.is_inter() && std::find(group.begin(), group.end(), rank) != group.end();
  return far_side_is_other ? trace.definitions.groups[communicator.other_group] : group;
}

WaitGraph build_wait_graph(const Context& context) {
  const Trace& trace = context.trace;
  struct LastCalls {
    bool aborted = false;
    bool finalizing = false;
  };
  Column<Rank, LastCalls> ends(trace.ranks.size());
  for (const Rank rank : trace.local_ranks()) {
    ends[rank] = {has_aborted(trace, rank), is_finalizing(trace, rank)};
  }
  shards::share_by_rank(context.exchange, trace, ends);

  WaitGraph graph{.blocked = find_blocked_calls(context)};
  WaitForNodes nodes(trace, graph.blocked);
  for (const Rank rank : trace.ranks.ids()) {
    const auto [aborted, finalizing] = ends[rank];
    if (aborted) {
      graph.blocked.by_rank[rank].clear();
      graph.aborted.push_back(rank);
    }
    for (const BlockedCall& call : graph.blocked.by_rank[rank]) {
      const NodeId returns = nodes.conditions.add(call.needs_all);
      for (const Need& need : call.needs) {
        nodes.conditions.connect(nodes.node_of(rank, need), returns);
      }
      nodes.conditions.connect(returns, nodes.node_of(rank));
    }
    const RankState unblocked = !aborted && finalizing ? RankState::finalizing : RankState::may_act;
    graph.states.push_back(graph.blocked.by_rank[rank].empty() ? unblocked : RankState::waiting);
  }

  nodes.conditions.release(nodes.outsider);
  for (const Rank rank : trace.ranks.ids()) {
    if (graph.states[rank] == RankState::may_act) {
      nodes.conditions.release(nodes.node_of(rank));
    }
  }
  std::vector<Rank> unreleased;
  for (const Rank rank : trace.ranks.ids()) {
    if (graph.states[rank] == RankState::waiting && !nodes.conditions.holds(nodes.node_of(rank))) {
      unreleased.push_back(rank);
    }
  }
  for (const Rank rank : unreleased) {
    if (trace.ranks[rank].other_threads == OtherThreads::may_act) {
      nodes.conditions.release(nodes.node_of(rank));
    }
  }
  for (const Rank rank : unreleased) {
    if (nodes.conditions.holds(nodes.node_of(rank))) {
      graph.waiting_for_threads.push_back(rank);
    } else {
      graph.states[rank] = RankState::deadlocked;
      for (BlockedCall& call : graph.blocked.by_rank[rank]) {
        std::erase_if(call.needs, [&](const Need& need) {
          return nodes.conditions.holds(nodes.node_of(rank, need));
        });
      }
    }
  }
  return graph;
}

}  // namespace landfall::analysis::findings
