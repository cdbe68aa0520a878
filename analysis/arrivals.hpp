// Who came last to each collective, and whom each of its ranks waited for.
#pragma once

#include <cstdint>

#include "analysis/matching.hpp"

namespace landfall::analysis {

/// Both columns hold positions in Matching::members_of.
struct Arrivals {
  model::Column<InstanceId, std::uint32_t> last;
  model::Column<model::Rank, model::Column<model::CollectiveId, std::uint32_t>> awaited;

  model::CollectiveRef last_to_arrive(const Matching& matching, InstanceId instance) const {
    return matching.members_of(instance)[last[instance]];
  }

  /// The last rank to arrive before `part` finished, which may be `part` itself. A Bcast or a
  /// Gather lets some ranks go before all have come.
  model::CollectiveRef awaited_by(const Matching& matching, model::CollectiveRef part) const {
    const InstanceId instance = matching.instance[part.rank][part.id];
    return instance.valid() ? matching.members_of(instance)[awaited[part.rank][part.id]] : part;
  }
};

/// The call with which a rank entered a collective.
inline model::CallRef call_of(const model::Trace& trace, model::CollectiveRef part) {
  return {part.rank, trace.ranks[part.rank].collectives.call[part.id]};
}

/// From a rank's entry into a collective to the end of its call or request, which may be `never`.
model::TimeRange range_of(const model::Trace& trace, model::CollectiveRef part);

/// How many processes take part in a collective on `communicator`.
std::size_t size_of(const model::Trace& trace, model::CommunicatorId communicator);

Arrivals find_arrivals(const model::Trace& trace, const Matching& matching);

}  // namespace landfall::analysis
