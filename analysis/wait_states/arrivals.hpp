// Who came to each collective operation, and when.
#pragma once

#include <cstdint>

#include "analysis/matching/matching.hpp"

namespace landfall::analysis {

/// Of the members on all shards.
struct Attendance {
  /// Fewer than the communicator has if some never arrived or were not recorded.
  std::uint32_t members = 0;
  PeerCall first;  ///< The member with the lowest rank.
  PeerCall last_to_arrive;
  model::Time last_return{};  ///< May be `never`.
};

/// The call with which a local rank entered a collective.
inline model::CallRef call_of(const model::Trace& trace, model::CollectiveRef part) {
  return {part.rank, trace.ranks[part.rank].collectives.call[part.id]};
}

/// The member that Arrivals names by `position`.
[[gnu::always_inline]] inline PeerCall member_at(const model::Trace& trace,
                                                 const Matching& matching, OperationId id,
                                                 std::uint32_t position) {
  return matching.is_shared(id)
             ? matching.arrivals.copies[position]
             : as_peer_call(trace, call_of(trace, matching.members_of(id)[position]));
}

inline Attendance attendance_of(const model::Trace& trace, const Matching& matching,
                                OperationId id) {
  const Arrivals::OfOperation& row = matching.arrivals.operations[id];
  return {row.members, member_at(trace, matching, id, matching.is_shared(id) ? row.last - 1 : 0),
          member_at(trace, matching, id, row.last), row.last_return};
}

/// From a rank's entry into a collective to the end of its call or request, which may be `never`.
model::TimeRange range_of(const model::Trace& trace, model::CollectiveRef part);

/// How many processes take part in a collective on `communicator`.
std::size_t size_of(const model::Trace& trace, model::CommunicatorId communicator);

/// Needs the collectives of `matching` to be matched already. Collective.
Arrivals find_arrivals(const model::Trace& trace, const Matching& matching,
                       const shards::Exchange& exchange);

}  // namespace landfall::analysis
