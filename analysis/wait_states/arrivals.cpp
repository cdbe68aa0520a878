#include "analysis/wait_states/arrivals.hpp"

#include <algorithm>
#include <functional>
#include <tuple>
#include <vector>

#include "analysis/matching/operations.hpp"
#include "analysis/parallel.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// Of ranks that enter at one moment, the highest counts as the last.
bool arrives_before(const PeerCall& a, const PeerCall& b) {
  return std::tie(a.entered, a.call.rank) < std::tie(b.entered, b.call.rank);
}

/// Whether a rank returned before the last had entered, by more than their clocks may differ.
bool returns_early(const Trace& trace, Rank rank, Time returned, Rank last, Time last_entered) {
  return returned < last_entered - trace.clock_error_between(last, rank);
}

/// Of members in the order of their arrival, the last to have come by `time`.
template <class Member>
const Member& last_come_by(const std::vector<Member>& members, Time time) {
  return *std::prev(
      std::partition_point(members.begin() + 1, members.end(),
                           [time](const Member& one) { return one.entered <= time; }));
}

struct LocalEntry {
  Time entered;
  std::uint32_t position;
  Time returned;

  friend auto operator<=>(const LocalEntry&, const LocalEntry&) = default;
};

/// For an operation whose members are all on this shard. `entries` is only there to be reused.
void order_locally(const Trace& trace, const Matching& matching, OperationId id,
                   std::vector<LocalEntry>& entries, Arrivals& arrivals) {
  const std::span<const CollectiveRef> members = matching.members_of(id);
  Arrivals::OfOperation& row = arrivals.operations[id];
  entries.clear();
  for (const CollectiveRef member : members) {
    const TimeRange range = range_of(trace, member);
    entries.push_back({range.begin, row.members++, range.end});
    row.last_return = std::max(row.last_return, range.end);
  }
  const LocalEntry last = std::ranges::max(entries);
  row.last = last.position;
  const auto is_early = [&](const LocalEntry& entry) {
    return entry.returned < last.entered &&
           returns_early(trace, members[entry.position].rank, entry.returned,
                         members[row.last].rank, last.entered);
  };
  if (std::ranges::any_of(entries, is_early)) {
    std::ranges::sort(entries);
  }
  for (const LocalEntry& entry : entries) {
    const CollectiveRef member = members[entry.position];
    arrivals.awaited[member.rank][member.id] =
        is_early(entry) ? last_come_by(entries, entry.returned).position : row.last;
  }
}

/// The attendance of a shared operation, of some or all of its members.
struct PartialAttendance {
  Attendance attendance;
  Time first_return = never;

  void merge(const PartialAttendance& other) {
    const Attendance& more = other.attendance;
    if (attendance.members == 0 || more.first.call < attendance.first.call) {
      attendance.first = more.first;
    }
    if (attendance.members == 0 || arrives_before(attendance.last_to_arrive, more.last_to_arrive)) {
      attendance.last_to_arrive = more.last_to_arrive;
    }
    attendance.members += more.members;
    attendance.last_return = std::max(attendance.last_return, more.last_return);
    first_return = std::min(first_return, other.first_return);
  }
};

/// Takes every member of a shared operation to have waited for the last. Returns the operations
/// from which some member returned before the last had come.
std::vector<OperationId> find_last_arrivals(const Trace& trace, const Matching& matching,
                                            const shards::Exchange& exchange, Arrivals& arrivals) {
  const auto local = [&](OperationId id) {
    PartialAttendance partial;
    for (const CollectiveRef member : matching.members_of(id)) {
      const PeerCall call = as_peer_call(trace, call_of(trace, member));
      const Time returned = range_of(trace, member).end;
      partial.merge({{1, call, call, returned}, returned});
    }
    return std::optional(partial);
  };
  std::vector<OperationId> left_early;
  const auto use = [&](OperationId id, const PartialAttendance& partial) {
    const Attendance& all = partial.attendance;
    arrivals.copies.push_back(all.first);
    const auto last = static_cast<std::uint32_t>(arrivals.copies.size());
    arrivals.copies.push_back(all.last_to_arrive);
    arrivals.operations[id] = {all.last_return, all.members, last};
    for (const CollectiveRef member : matching.members_of(id)) {
      arrivals.awaited[member.rank][member.id] = last;
    }
    if (partial.first_return < all.last_to_arrive.entered) {
      left_early.push_back(id);
    }
  };
  reduce_shared_operations<PartialAttendance>(matching, exchange, local,
                                              std::mem_fn(&PartialAttendance::merge), use);
  return left_early;
}

/// What one shard knows of an operation from which some ranks returned early.
struct EarlyReturns {
  std::vector<PeerCall> members;
  std::vector<Time> times;
};

/// For each shard, and each of its early returns, the last member to have come by then.
std::vector<std::vector<PeerCall>> awaited_by_each(const std::vector<EarlyReturns>& of_shards) {
  std::vector<PeerCall> members;
  for (const EarlyReturns& shard : of_shards) {
    members.insert(members.end(), shard.members.begin(), shard.members.end());
  }
  std::sort(members.begin(), members.end(), arrives_before);
  std::vector<std::vector<PeerCall>> awaited;
  for (const EarlyReturns& shard : of_shards) {
    awaited.emplace_back();
    for (const Time time : shard.times) {
      awaited.back().push_back(last_come_by(members, time));
    }
  }
  return awaited;
}

void place_early_returns(const Trace& trace, const Matching& matching,
                         const shards::Exchange& exchange, std::span<const OperationId> ids,
                         Arrivals& arrivals) {
  const auto is_early = [&](OperationId id, CollectiveRef member) {
    const PeerCall& last = arrivals.copies[arrivals.operations[id].last];
    return returns_early(trace, member.rank, range_of(trace, member).end, last.call.rank,
                         last.entered);
  };
  const auto offer = [&](OperationId id) {
    EarlyReturns own;
    for (const CollectiveRef member : matching.members_of(id)) {
      own.members.push_back(as_peer_call(trace, call_of(trace, member)));
      if (is_early(id, member)) {
        own.times.push_back(range_of(trace, member).end);
      }
    }
    return std::optional(std::move(own));
  };
  const auto use = [&](OperationId id, const std::vector<PeerCall>& awaited) {
    auto next = awaited.begin();
    for (const CollectiveRef member : matching.members_of(id)) {
      if (is_early(id, member)) {
        arrivals.awaited[member.rank][member.id] =
            static_cast<std::uint32_t>(arrivals.copies.size());
        arrivals.copies.push_back(*next++);
      }
    }
  };
  settle_operations<EarlyReturns, std::vector<PeerCall>>(matching, exchange, ids, offer,
                                                         awaited_by_each, use);
}

/// A group is recorded only up to its first member outside the job, so an inter-communicator to
/// another job has an empty side. After an MPI_Intercomm_merge, any communicator but MPI_COMM_WORLD
/// may have such members.
Column<CommunicatorId, std::uint8_t> find_outsiders(const Definitions& definitions) {
  Column<CommunicatorId, std::uint8_t> has_outsiders;
  for (const Communicator& one : definitions.communicators) {
    has_outsiders.push_back(
        one.is_inter() && one.group.valid() &&
        (definitions.groups[one.group].empty() || definitions.groups[one.other_group].empty()));
  }
  if (std::ranges::count(has_outsiders, 1) > 0 &&
      std::ranges::count(definitions.regions, "MPI_Intercomm_merge", &Region::name) > 0) {
    for (const CommunicatorId id : definitions.communicators.ids()) {
      const Communicator& one = definitions.communicators[id];
      has_outsiders[id] = one.group.valid() && one.name != "MPI_COMM_WORLD";
    }
  }
  return has_outsiders;
}

}  // namespace

TimeRange range_of(const Trace& trace, CollectiveRef part) {
  const Process& process = trace.ranks[part.rank];
  TimeRange range = process.calls.range(process.collectives.call[part.id]);
  if (const RequestId request = process.collectives.request[part.id]; request.valid()) {
    range.end = process.requests.completed[request];
  }
  return range;
}

std::size_t size_of(const Trace& trace, CommunicatorId communicator) {
  const Definitions& definitions = trace.definitions;
  if (!communicator.valid() || !definitions.communicators[communicator].group.valid()) {
    return 1;
  }
  const Communicator& sides = definitions.communicators[communicator];
  return definitions.groups[sides.group].size() +
         (sides.is_inter() ? definitions.groups[sides.other_group].size() : 0);
}

Arrivals find_arrivals(const Trace& trace, const Matching& matching,
                       const shards::Exchange& exchange) {
  Arrivals arrivals;
  arrivals.has_outsiders = find_outsiders(trace.definitions);
  arrivals.operations.resize(matching.operations().size());
  for (const Process& process : trace.ranks) {
    arrivals.awaited.emplace_back(process.collectives.size());
  }
  for_each_block(arrivals.operations.size(), [&](std::size_t first, std::size_t end) {
    std::vector<LocalEntry> entries;
    for (const OperationId id : IdRange<OperationId>{OperationId(first), OperationId(end)}) {
      if (!matching.is_shared(id)) {
        order_locally(trace, matching, id, entries, arrivals);
      }
    }
  });
  place_early_returns(trace, matching, exchange,
                      find_last_arrivals(trace, matching, exchange, arrivals), arrivals);
  return arrivals;
}

}  // namespace landfall::analysis
