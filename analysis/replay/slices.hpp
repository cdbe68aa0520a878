// Cuts a graph at collectives that all ranks leave together, such as a Barrier or an Allreduce.
//
// What follows such a cut depends on the past only through the time of its release. So all slices
// can be replayed at once, each from zero, and their lengths add up. Threads then share one replay,
// and a message between shards carries a step of every slice.
#pragma once

#include "analysis/replay/graph.hpp"
#include "analysis/replay/schedule.hpp"

namespace landfall::analysis::replay {

inline constexpr std::size_t most_slices = 64;

/// Fills `slices` and each rank's `slicing`, with cuts spread over `range`. Collective.
void cut_into_slices(const model::Trace& trace, const Matching& matching, model::TimeRange range,
                     const shards::Exchange& exchange, Graph& graph);

/// How many slices a replay of `schedule` has: the graph's, or one if a fix has ended the need at
/// a cut. In the first case it drops the needs that earlier slices have met. Collective.
std::size_t prepare_slices(const model::Trace& trace, const Graph& graph,
                           const shards::Exchange& exchange, Schedule& schedule);

}  // namespace landfall::analysis::replay
