#include "analysis/findings/deadlock/blocked_groups.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/findings/tally.hpp"

namespace landfall::analysis::findings {

using namespace model;

void sort_uniquely(std::vector<Rank>& ranks) {
  std::sort(ranks.begin(), ranks.end());
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  std::erase(ranks, Rank());
}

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

}  // namespace landfall::analysis::findings
