// A neighbourhood collective waits for its neighbours, not for its communicator: for those that it
// receives from and, like any send that is not eager, for those that it sends to.
#pragma once

#include <vector>

#include "analysis/matching/matching.hpp"
#include "analysis/matching/needs.hpp"

namespace landfall::analysis {

struct Neighbours {
  std::vector<model::Rank> sources;             ///< In rising order.
  std::vector<model::Rank> destinations;        ///< Those that are not sources too.
  std::vector<model::Rank> large_destinations;  ///< Of those, the ones sent too much to go eagerly.
  bool has_outsiders = false;                   ///< Some are processes outside the job.

  std::vector<model::Rank> all() const;
};

/// A call that never returned names no neighbours, so it has those of the last one before it on its
/// communicator, or none.
Neighbours neighbours_of(const model::Process& process, model::CollectiveId id,
                         EagerLimit eager_limit);

/// The call with which a local rank entered a collective; invalid if it has no row for that.
PeerCall entry_into(const model::Trace& trace, const Matching& matching, model::Rank rank,
                    const OperationKey& key);

/// Makes each neighbourhood collective await the last of its neighbours to enter before it was
/// done. Collective.
void await_neighbours(const model::Trace& trace, const shards::Exchange& exchange,
                      Matching& matching);

}  // namespace landfall::analysis
