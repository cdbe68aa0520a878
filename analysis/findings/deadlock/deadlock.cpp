// Ranks that wait for each other, or for a rank that has finished, when the record ends. Ranks that
// wait for one that may still act are not deadlocked: they are reported as waiting for a late peer,
// unless that one's record had stopped.
#include <set>

#include "analysis/findings/deadlock/departure.hpp"
#include "analysis/findings/deadlock/wait_graph.hpp"
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/tally.hpp"
#include "analysis/hangs/endings.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

using BlockedList = std::vector<const BlockedCall*>;

/// A message with the wrong tag is looked for this far along the chain of waits.
constexpr std::size_t most_steps_searched = 6;

void sort_uniquely(std::vector<Rank>& ranks) {
  std::sort(ranks.begin(), ranks.end());
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  std::erase(ranks, Rank());
}

/// By each call's site and first need. Largest first.
std::vector<BlockedGroup> group_alike(const WaitGraph& graph, const BlockedList& calls) {
  std::map<std::tuple<CallSite, Awaited, std::int32_t, CommunicatorId, OperationKey>, BlockedGroup>
      by_key;
  for (const BlockedCall* blocked : calls) {
    const Need& need = blocked->needs.front();
    BlockedGroup& group =
        by_key[{blocked->site, need.what, need.tag, need.communicator, need.operation}];
    if (group.ranks.empty()) {
      group = {.site = blocked->site,
               .awaited = need.what,
               .tag = need.tag,
               .communicator = need.communicator,
               .mismatched = need.mismatched,
               .at_least = Duration::max()};
      if (need.what == Awaited::collective && !need.peer.valid()) {
        group.peers = graph.blocked.absent_from.at(need.operation);
      }
    }
    group.ranks.push_back(blocked->call.rank);
    for (const Need& other : blocked->needs) {
      if (other.what == need.what && other.tag == need.tag) {
        group.peers.push_back(other.peer);
      }
    }
    group.at_least = std::min(group.at_least, blocked->range.length());
  }
  std::vector<BlockedGroup> groups;
  for (auto& entry : by_key) {
    sort_uniquely(entry.second.ranks);
    sort_uniquely(entry.second.peers);
    groups.push_back(std::move(entry.second));
  }
  std::stable_sort(groups.begin(), groups.end(), [](const BlockedGroup& a, const BlockedGroup& b) {
    return std::tuple(b.ranks.size(), a.ranks.front(), a.site) <
           std::tuple(a.ranks.size(), b.ranks.front(), b.site);
  });
  return groups;
}

/// A finding without its figures, which highlights the calls and their first needs.
Finding finding_of_blocked(const Context& context, Kind kind, const BlockedList& calls) {
  Tally tally;
  for (const BlockedCall* blocked : calls) {
    tally.add({.call = blocked->call,
               .site = blocked->site,
               .range = blocked->range,
               .time = blocked->range.length()});
  }
  Finding finding = finding_of(context, tally, kind);
  finding.worst.calls.clear();
  for (const BlockedCall* blocked :
       std::span(calls).first(std::min(calls.size(), most_highlights))) {
    finding.worst.calls.push_back(blocked->call);
    if (const RequestId request = blocked->needs.front().request; request.valid()) {
      finding.worst.requests.push_back({blocked->call.rank, request});
    }
  }
  return finding;
}

/// Starts at a deadlocked rank. Each rank waits for the next, which will never act.
struct Chain {
  std::vector<Rank> ranks;  ///< Only those of the cycle, if it ends in one.
  bool is_cycle = false;
};

Chain follow_waits(const Trace& trace, const WaitGraph& graph, Rank rank) {
  const auto is_stuck = [&](Rank other) {
    return other.index() < graph.prospects.size() && graph.prospects[other] >= Prospect::deadlocked;
  };
  Chain chain;
  std::set<Rank> seen;
  while (rank.valid() && seen.insert(rank).second) {
    chain.ranks.push_back(rank);
    if (graph.prospects[rank] != Prospect::deadlocked) {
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
  if (graph.prospects[chain.ranks.back()] == Prospect::finalizing) {
    deadlock.finalized_early = chain.ranks.back();
  }
  for (const Rank rank : graph.prospects.ids()) {
    if (graph.prospects[rank] == Prospect::finalizing) {
      deadlock.finalized_ranks.push_back(rank);
    }
  }
  finding.figures = std::move(deadlock);
  return finding;
}

/// Of a rank of this shard; empty if the trace does not show it.
std::optional<UnfinishedWait::LastCall> last_call_of(const Trace& trace, Rank rank) {
  const Process& process = trace.ranks[rank];
  if (process.calls.size() == 0 || process.ending == Ending::stopped) {
    return std::nullopt;
  }
  const auto latest = std::max_element(process.calls.enter.begin(), process.calls.enter.end());
  const CallId call(static_cast<std::size_t>(latest - process.calls.enter.begin()));
  return UnfinishedWait::LastCall{call_site_of(trace, {rank, call}), !process.is_unfinished(call),
                                  whereabouts_after(trace, {rank, call})};
}

/// The ranks that were not themselves blocked, and showed no life in the last part of the `calls`.
std::set<Rank> dead_during(const Trace& trace, const WaitGraph& graph, const BlockedList& calls) {
  std::set<Rank> dead(graph.aborted.begin(), graph.aborted.end());
  const auto last = std::ranges::max_element(
      calls, {}, [](const BlockedCall* blocked) { return blocked->range.end; });
  for (const Rank rank : trace.ranks.ids()) {
    const Process& process = trace.ranks[rank];
    if (last != calls.end() && graph.prospects[rank] == Prospect::may_act && process.selected &&
        is_dead(process.ending) && outlasts((*last)->range, process.recorded.end)) {
      dead.insert(rank);
    }
  }
  return dead;
}

/// Empty if none of the `calls` waits for one of the `dead`.
std::optional<WaitForDeadRanks> measure_waits_for(const Trace& trace, const WaitGraph& graph,
                                                  const BlockedList& calls,
                                                  const std::set<Rank>& dead) {
  using Fate = WaitForDeadRanks::Fate;
  WaitForDeadRanks wait;
  for (const BlockedGroup& group : group_alike(graph, calls)) {
    const std::size_t before = wait.dead.size();
    std::ranges::copy_if(group.peers, std::back_inserter(wait.dead),
                         [&](Rank peer) { return dead.contains(peer); });
    if (wait.dead.size() > before) {
      wait.waiting.insert(wait.waiting.end(), group.ranks.begin(), group.ranks.end());
      wait.longest_wait = std::max(wait.longest_wait, group.at_least);
    }
  }
  if (wait.dead.empty()) {
    return std::nullopt;
  }
  sort_uniquely(wait.dead);
  sort_uniquely(wait.waiting);
  wait.first =
      std::ranges::min(wait.dead, {}, [&](Rank rank) { return trace.ranks[rank].recorded.end; });
  wait.last_seen = trace.ranks[wait.first].recorded.end;
  const bool is_outlived = std::ranges::any_of(
      trace.ranks, [](const Process& process) { return process.ending == Ending::running; });
  const bool has_aborted = std::ranges::binary_search(graph.aborted, wait.first);
  if (!has_aborted && trace.ranks[wait.first].ending == Ending::undetermined) {
    wait.fate = Fate::ended_or_running;
  } else if (!has_aborted && !is_outlived) {
    wait.fate = Fate::ended_or_hung;
  }
  return wait;
}

/// A finding on the `calls` that had long been waiting for a rank that might still have come. Waits
/// for a dead one become a blind spot.
std::optional<Finding> measure_last_waits(Context& context, const WaitGraph& graph,
                                          BlockedList calls) {
  std::erase_if(calls, [&](const BlockedCall* blocked) {
    return blocked->range.length() < context.threshold(large_share);
  });
  const std::set<Rank> dead = dead_during(context.trace, graph, calls);
  if (auto wait = measure_waits_for(context.trace, graph, calls, dead)) {
    context.blind_spots.emplace_back(std::move(*wait));
  }
  const std::vector<BlockedGroup> groups = group_alike(graph, calls);
  for (const BlockedGroup& group : groups) {
    std::vector<Rank> late = group.peers;
    std::erase_if(late, [&](Rank peer) { return dead.contains(peer); });
    for (const Rank peer : late) {
      // A rank that was not loaded may have done its part long ago.
      if (peer.index() >= graph.prospects.size() || graph.prospects[peer] != Prospect::may_act ||
          !context.trace.ranks[peer].selected) {
        continue;
      }
      // In the order of Awaited.
      constexpr std::array kinds{
          Kind::late_sender, Kind::late_receiver, Kind::collective_imbalance, Kind::late_receiver,
          Kind::late_sender, Kind::serialisation, Kind::stalled_progress};
      Finding finding =
          finding_of_blocked(context, kinds[static_cast<std::size_t>(group.awaited)], calls);
      finding.figures = UnfinishedWait{groups, late, peer, context.from_rank(peer, [&] {
                                         return last_call_of(context.trace, peer);
                                       })};
      return finding;
    }
  }
  return std::nullopt;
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
  for (const Rank rank : graph.prospects.ids()) {
    for (const BlockedCall& blocked : graph.blocked.by_rank[rank]) {
      (graph.prospects[rank] == Prospect::deadlocked ? deadlocked : waiting).push_back(&blocked);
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
