// One-sided calls and nonblocking collectives that stood still while another rank was outside MPI.
#include <algorithm>
#include <map>

#include "analysis/assumptions.hpp"
#include "analysis/effort.hpp"
#include "analysis/matching/links.hpp"
#include "analysis/matching/operations.hpp"
#include "analysis/ranges.hpp"
#include "analysis/wait_states/arrivals.hpp"
#include "analysis/wait_states/stalls.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

struct Absence {
  TimeRange range;
  PeerCall back;  ///< The call that ended it.
};

std::vector<Absence> absences_of(const Trace& trace, Rank rank, TimeRange window) {
  std::vector<Absence> found;
  for (const TimeRange range : ended_absences(trace.ranks[rank], window)) {
    if (const CallId back = call_entered_at(trace.ranks[rank], range.end); back.valid()) {
      found.push_back({range, as_peer_call(trace, {rank, back})});
    }
  }
  return found;
}

/// Those of `away` that held up the operation for which `rank` waited until `window.end`. Empty
/// unless together they explain the wait.
std::vector<Absence> those_that_stall(const Trace& trace, Rank rank, std::vector<Absence> away,
                                      TimeRange window, std::uint64_t bytes) {
  std::erase_if(away, [&](const Absence& one) {
    const Rank peer = one.back.call.rank;
    return peer == rank || one.range.end > window.end ||
           one.range.overlap(window) < shortest_absence + trace.clock_error_between(rank, peer);
  });
  std::vector<TimeRange> ranges;
  ranges.reserve(away.size());
  for (const Absence& one : away) {
    ranges.push_back(one.range);
  }
  unite(ranges);
  return explains_the_wait(ranges, window, bytes) ? away : std::vector<Absence>();
}

/// What one call moves to and from one target.
struct TargetUse {
  CommunicatorId window;
  std::uint64_t bytes = 0;
};

std::map<std::pair<CallId, Rank>, TargetUse> targets_of_long_calls(const Process& process,
                                                                   Rank rank) {
  std::map<std::pair<CallId, Rank>, TargetUse> targets;
  for (const Access& access : process.accesses) {
    if (!(is_one_sided_transfer(access.kind) || is_lock(access.kind)) || !access.peer.valid() ||
        access.peer == rank) {
      continue;
    }
    for (const CallId call : {access.begun_in, access.released_in, access.ended_in}) {
      if (call.valid() && process.calls.range(call).length() >= shortest_absence) {
        TargetUse& traffic = targets[{call, access.peer}];
        traffic = {access.context, traffic.bytes + access.bytes()};
      }
    }
  }
  return targets;
}

/// From the last arrival until the member's own part was complete. Empty for a blocking one.
TimeRange time_under_way(const Trace& trace, const Matching& matching, OperationId id,
                         CollectiveRef member) {
  const Time complete = range_of(trace, member).end;
  if (!trace.ranks[member.rank].collectives.request[member.id].valid() || complete == never) {
    return {};
  }
  const Attendance all = attendance_of(trace, matching, id);
  const bool is_whole = all.members >= size_of(trace, matching.key_of(id).communicator);
  return is_whole ? clipped({all.last_to_arrive.entered, complete}, trace.loaded) : TimeRange();
}

void keep_longest(std::vector<Absence>& sum, const std::vector<Absence>& more) {
  sum.insert(sum.end(), more.begin(), more.end());
  std::ranges::sort(
      sum, {}, [](const Absence& one) { return std::pair(-one.range.length(), one.back.call); });
  sum.resize(std::min(sum.size(), most_listed));
}

bool has_nonblocking_collectives(const Process& process) {
  return std::ranges::any_of(process.collectives.request, &RequestId::valid);
}

}  // namespace

void link_absent_targets(const Trace& trace, const shards::Exchange& exchange, LinksByRank& links) {
  std::vector<shards::Addressed<TimeRange>> questions;
  std::vector<std::pair<CallRef, TargetUse>> askers;
  for (const Rank rank : trace.local_ranks()) {
    for (const auto& [key, traffic] : targets_of_long_calls(trace.ranks[rank], rank)) {
      questions.emplace_back(key.second, trace.ranks[rank].calls.range(key.first));
      askers.emplace_back(CallRef{rank, key.first}, traffic);
    }
  }
  std::vector<std::vector<Absence>> answers =
      shards::ask(exchange, trace, questions,
                  [&](Rank rank, TimeRange window) { return absences_of(trace, rank, window); });
  for (std::size_t at = 0; at < answers.size(); ++at) {
    const auto [call, traffic] = askers[at];
    for (const Absence& one : those_that_stall(trace, call.rank, std::move(answers[at]),
                                               questions[at].second, traffic.bytes)) {
      links[call.rank].push_back(
          {call.id, Link::Kind::absent_target, one.range, one.back, traffic.window});
    }
  }
}

void link_absent_members(const Trace& trace, const Matching& matching,
                         const shards::Exchange& exchange, LinksByRank& links) {
  if (!exchange.any(std::ranges::any_of(trace.ranks, has_nonblocking_collectives))) {
    return;
  }
  const auto local = [&](OperationId id) {
    std::optional<std::vector<Absence>> away;
    for (const CollectiveRef member : matching.members_of(id)) {
      if (const TimeRange window = time_under_way(trace, matching, id, member);
          window.length() >= shortest_absence) {
        keep_longest(away ? *away : away.emplace(), absences_of(trace, member.rank, window));
      }
    }
    return away;
  };
  // Open MPI's own nonblocking collectives are known to advance only inside MPI, at any size.
  const bool needs_its_ranks = Transport(trace).is_ob1();
  const auto use = [&](OperationId id, const std::vector<Absence>& away) {
    for (const CollectiveRef member : matching.members_of(id)) {
      const Process& process = trace.ranks[member.rank];
      const Collectives& rows = process.collectives;
      const TimeRange window = time_under_way(trace, matching, id, member);
      if (window.length() < shortest_absence || !is_ordinary(rows.shape[member.id])) {
        continue;
      }
      const CallId call = process.requests.reported_in[rows.request[member.id]];
      const std::uint64_t bytes =
          needs_its_ranks ? 0
                          : std::max(rows.bytes_sent[member.id], rows.bytes_received[member.id]);
      for (const Absence& one : call.valid()
                                    ? those_that_stall(trace, member.rank, away, window, bytes)
                                    : std::vector<Absence>()) {
        links[member.rank].push_back(
            {call, Link::Kind::absent_member, one.range, one.back, rows.communicator[member.id]});
      }
    }
  };
  reduce_operations<std::vector<Absence>>(matching, exchange, local, keep_longest, use);
}

}  // namespace landfall::analysis
