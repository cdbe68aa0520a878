// Ranks that wait for each other, or for a rank that has finished, when the record ends. Ranks that
// wait for one that may still act are not deadlocked: they are reported as waiting for a late peer,
// unless that one's record had stopped.
#include <set>

#include "analysis/findings/deadlock/blocked_groups.hpp"
#include "analysis/findings/deadlock/departure.hpp"
#include "analysis/findings/deadlock/last_waits.hpp"
#include "analysis/findings/deadlock/wait_graph.hpp"
#include "analysis/findings/detectors.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// A message with the wrong tag is looked for this far along the chain of waits.
constexpr std::size_t most_steps_searched = 6;

/// Starts at a deadlocked rank. Each rank waits for the next, which will never act.
struct Chain {
  std::vector<Rank> ranks;  ///< Only those of the cycle, if it ends in one.
  bool is_cycle = false;
};

Chain follow_waits(const Trace& trace, const WaitGraph& graph, Rank rank) {
  const auto is_stuck = [&](Rank other) {
    return other.index() < graph.states.size() && graph.states[other] >= RankState::deadlocked;
  };
  Chain chain;
  std::set<Rank> seen;
  while (rank.valid() && seen.insert(rank).second) {
    chain.ranks.push_back(rank);
    if (graph.states[rank] != RankState::deadlocked) {
      return chain;
    }
    const Need& need = graph.blocked.by_rank[rank].front().needs.front();
    const auto first_stuck = [&](std::span<const Rank> ranks) {
      const auto found = std::find_if(ranks.begin(), ranks.end(),
                                      [&](Rank other) { return other != rank && is_stuck(other); });
      return found == ranks.end() ? Rank() : *found;
    };
    if (need.peer.valid()) {
      rank = need.peer;
    } else if (need.what == Awaited::collective) {
      rank = first_stuck(graph.blocked.absent_from.at(need.operation));
    } else {
      rank = first_stuck(senders_on(trace, need.communicator, rank));
    }
  }
  if (rank.valid()) {
    chain.ranks.erase(chain.ranks.begin(), std::find(chain.ranks.begin(), chain.ranks.end(), rank));
    chain.is_cycle = true;
  }
  return chain;
}

Deadlock::Pattern pattern_of(const WaitGraph& graph, const Chain& chain) {
  using Pattern = Deadlock::Pattern;
  std::set<Awaited> awaited;
  for (const Rank rank : chain.ranks) {
    for (const BlockedCall& blocked : graph.blocked.by_rank[rank]) {
      awaited.insert(blocked.needs.front().what);
    }
  }
  if (awaited.contains(Awaited::unlock)) {
    return Pattern::through_a_lock;
  }
  if (awaited.contains(Awaited::post) || awaited.contains(Awaited::complete)) {
    return Pattern::through_an_epoch;
  }
  if (awaited.contains(Awaited::collective)) {
    return Pattern::through_a_collective;
  }
  if (!chain.is_cycle) {
    return Pattern::dead_end;
  }
  return awaited == std::set{Awaited::receive} ? Pattern::cycle_of_sends : Pattern::cycle;
}

/// The first send from `sender`, a rank of this shard, that `receiver` never took.
std::optional<Deadlock::NearMiss> unmatched_send(const Context& context, Rank sender,
                                                 Rank receiver) {
  const Requests& sent = context.trace.ranks[sender].requests;
  for (const RequestId id : sent.ids()) {
    if (sent.traits[id].kind == RequestKind::send && sent.peer[id] == receiver &&
        sent.traits[id].outcome != Outcome::cancelled &&
        !context.matching.partner[sender][id].valid() &&
        !context.matching.is_unpaired({sender, id})) {
      return Deadlock::NearMiss{sender, receiver,
                                call_site_of(context.trace, {sender, sent.posted_in[id]}),
                                sent.tag[id], sent.communicator[id]};
    }
  }
  return std::nullopt;
}

/// Collective.
std::optional<Deadlock::NearMiss> near_miss(const Context& context, const WaitGraph& graph,
                                            const Chain& chain) {
  for (const Rank rank :
       std::span(chain.ranks).first(std::min(chain.ranks.size(), most_steps_searched))) {
    if (graph.blocked.by_rank[rank].empty()) {
      continue;
    }
    const Need& need = graph.blocked.by_rank[rank].front().needs.front();
    if (need.what == Awaited::message && need.peer.index() < context.trace.ranks.size()) {
      if (const auto send = context.from_rank(
              need.peer, [&] { return unmatched_send(context, need.peer, rank); })) {
        return send;
      }
    }
  }
  return std::nullopt;
}

Finding measure_deadlock(const Context& context, const WaitGraph& graph, const BlockedList& calls) {
  Finding finding = finding_of_blocked(context, Kind::deadlock, calls);
  TimeRange stuck;
  for (const BlockedCall* blocked : calls) {
    stuck = {std::max(stuck.begin, blocked->range.begin), std::max(stuck.end, blocked->range.end)};
  }
  finding.worst.range.end = stuck.end;

  const Chain chain = follow_waits(context.trace, graph, finding.ranks.front());
  Deadlock deadlock{.groups = group_alike(graph, calls),
                    .stuck_at_least = stuck.length(),
                    .pattern = pattern_of(graph, chain),
                    .cycle = chain.is_cycle ? chain.ranks : std::vector<Rank>(),
                    .near_miss = near_miss(context, graph, chain),
                    .departure = find_departure(context)};
  if (graph.states[chain.ranks.back()] == RankState::finalizing) {
    deadlock.finalized_early = chain.ranks.back();
  }
  for (const Rank rank : graph.states.ids()) {
    if (graph.states[rank] == RankState::finalizing) {
      deadlock.finalized_ranks.push_back(rank);
    }
  }
  finding.figures = std::move(deadlock);
  return finding;
}

}  // namespace

std::vector<Finding> find_deadlock(Context& context) {
  // Calls that a selection cuts short are unfinished too, but they did return.
  if (context.trace.run.ending != RunEnding::incomplete ||
      context.trace.loaded.end < context.trace.duration) {
    return {};
  }
  const WaitGraph graph = build_wait_graph(context);
  BlockedList deadlocked;
  BlockedList waiting;
  for (const Rank rank : graph.states.ids()) {
    for (const BlockedCall& blocked : graph.blocked.by_rank[rank]) {
      (graph.states[rank] == RankState::deadlocked ? deadlocked : waiting).push_back(&blocked);
      if (context.trace.is_local(rank)) {
        context.claim(rank, {blocked.range});
      }
    }
  }
  if (!graph.waiting_for_threads.empty()) {
    BlockedBesideThreads blocked{graph.waiting_for_threads, graph.waiting_for_threads};
    std::erase_if(blocked.with_threads, [&](Rank rank) {
      return context.trace.ranks[rank].other_threads != OtherThreads::may_act;
    });
    context.blind_spots.emplace_back(std::move(blocked));
  }
  std::vector<Finding> findings;
  if (!deadlocked.empty()) {
    findings.push_back(measure_deadlock(context, graph, deadlocked));
  }
  if (std::optional<Finding> finding = measure_last_waits(context, graph, waiting)) {
    findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace landfall::analysis::findings
