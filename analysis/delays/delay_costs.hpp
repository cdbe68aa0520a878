// Follows every wait back to the ranks and the code that caused it. These are Scalasca's delay
// costs, from Böhme and others.
//
// A wait's cost is its length plus the later waiting that it caused. The cost is split, in
// proportion, between what the late rank did more of since the two were last in step, and that
// rank's own waits meanwhile. So waits are taken from the last to the first.
#pragma once

#include <map>

#include "analysis/delays/delays.hpp"
#include "analysis/delays/origin.hpp"
#include "analysis/delays/waits.hpp"
#include "analysis/wait_states/cpu_waits.hpp"

namespace landfall::analysis {

struct DelayCosts {
  model::Column<model::Rank, Waits> waits;  ///< Of the local ranks.
  /// What the waits of this shard cost, by origin and by the rank that had it.
  std::map<Origin, std::map<model::Rank, model::Duration>> by_origin;
  /// Late peers and stalls, on all shards. The part that no origin accounts for is unexplained.
  model::Duration all_waiting{};
  /// The same costs by time, for each local rank that had them. Empty unless asked for.
  model::Column<model::Rank, Delays> of_ranks;
};

/// Collective.
DelayCosts find_delay_costs(const model::Trace& trace, const Matching& matching,
                            const TimeSplit& split, const Efficiency& efficiency,
                            const CpuWaits& cpu, bool with_delays, const model::Progress& progress,
                            const shards::Exchange& exchange);

}  // namespace landfall::analysis
