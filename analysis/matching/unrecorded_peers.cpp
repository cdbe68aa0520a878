// One-sided calls that may have waited for a rank of which the trace has no record at that time.
#include <algorithm>
#include <map>
#include <set>

#include "analysis/matching/links.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// Up to when all that `rank` did is on record.
Time on_record_until(const Trace& trace, Rank rank) {
  if (!rank.valid()) {
    return Time::min();
  }
  const Process& process = trace.ranks[rank];
  const Coverage coverage = trace.coverage(rank);
  if (!process.selected || process.ending == Ending::missing || coverage.gaps.recording_off) {
    return Time::min();
  }
  return coverage.lasts ? never : process.recorded.end;
}

/// The same, for ranks and for all members of windows, each worked out once.
class RecordEnds {
 public:
  explicit RecordEnds(const Trace& trace) : trace_(trace) {
    for (const Rank rank : trace.ranks.ids()) {
      of_ranks_.push_back(on_record_until(trace, rank));
    }
  }

  Time of_rank(Rank rank) const { return rank.valid() ? of_ranks_[rank] : Time::min(); }

  Time of_members(CommunicatorId window) {
    const GroupId group = trace_.definitions.communicators[window].group;
    const auto [entry, is_new] = of_groups_.try_emplace(group, never);
    if (is_new && group.valid()) {
      for (const Rank member : trace_.definitions.groups[group]) {
        entry->second = std::min(entry->second, of_rank(member));
      }
    }
    return entry->second;
  }

 private:
  const Trace& trace_;
  Column<Rank, Time> of_ranks_;
  std::map<GroupId, Time> of_groups_;
};

}  // namespace

void link_unrecorded_peers(const Trace& trace, LinksByRank& links) {
  RecordEnds ends(trace);
  for (const Rank rank : trace.local_ranks()) {
    const Process& process = trace.ranks[rank];
    // Any member may hold a lock, and a library may wait for it in any call of the epoch.
    std::set<CommunicatorId> locked;
    std::set<CallId> calls;
    for (const Access& access : process.accesses) {
      if (is_lock(access.kind) && !access.unchecked) {
        locked.insert(access.context);
      }
      if (!is_one_sided_transfer(access.kind) && !is_epoch(access.kind)) {
        continue;
      }
      const bool needs_all =
          locked.contains(access.context) || (is_lock(access.kind) && !access.peer.valid());
      const Time until = needs_all ? ends.of_members(access.context) : ends.of_rank(access.peer);
      for (const CallId call : {access.begun_in, access.released_in, access.ended_in}) {
        if (call.valid() && process.calls.leave[call] > until) {
          calls.insert(call);
        }
      }
    }
    for (const CallId call : calls) {
      links[rank].push_back({.call = call});
    }
  }
}

}  // namespace landfall::analysis
