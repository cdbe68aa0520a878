#include "analysis/findings/deadlock/last_waits.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "analysis/hangs/endings.hpp"
#include "analysis/hangs/open_calls.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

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

/// The ranks that aborted, or that were not blocked themselves and whose records stop well before
/// the `calls` end.
std::set<Rank> dead_during(const Trace& trace, const WaitGraph& graph, const BlockedList& calls) {
  std::set<Rank> dead(graph.aborted.begin(), graph.aborted.end());
  const auto last = std::ranges::max_element(
      calls, {}, [](const BlockedCall* blocked) { return blocked->range.end; });
  for (const Rank rank : trace.ranks.ids()) {
    const Process& process = trace.ranks[rank];
    if (last != calls.end() && graph.states[rank] == RankState::may_act && process.selected &&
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

}  // namespace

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
      if (peer.index() >= graph.states.size() || graph.states[peer] != RankState::may_act ||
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

}  // namespace landfall::analysis::findings
