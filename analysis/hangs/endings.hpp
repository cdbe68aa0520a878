// What is known of a dead rank's last moments. Its record stops at its last sign of life, which is
// a call, a writing of its samples or, on Open MPI, any moment of a wait. It may have crashed just
// then, or have hung until the job was killed, so nothing after that is its doing.
#pragma once

#include <vector>

#include "analysis/wait_states/time_split.hpp"

namespace landfall::analysis {

/// An undetermined rank is analysed as a killed one.
constexpr bool is_dead(model::Ending ending) {
  return ending == model::Ending::killed || ending == model::Ending::undetermined;
}

/// Of a rank of this shard: whether a thread's last call is MPI_Finalize.
bool is_finalizing(const model::Trace& trace, model::Rank rank);

/// Whether `wait` went on after `end` for longer than it takes to kill a job's ranks in turn.
bool outlasts(model::TimeRange wait, model::Time end);

/// Once a rank may have died, a wait for a peer that never comes may be due to that death, directly
/// or through other ranks. From then on, this books such waits as unknown and not as a late peer.
/// Collective.
void book_waits_after_a_death(const model::Trace& trace, const shards::Exchange& exchange,
                              TimeSplit& split);

/// The dead ranks that may have lived on for a notable part of a run of that `length`, beyond their
/// records. In rising order. Collective.
std::vector<model::Rank> ranks_with_unrecorded_ends(const model::Trace& trace,
                                                    model::Duration length,
                                                    const shards::Exchange& exchange);

}  // namespace landfall::analysis
