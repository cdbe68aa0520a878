// What a trace holds as a whole: its minimap, and the entries of its legend.
#pragma once

#include "scene/index/trace_index.hpp"

namespace landfall::scene {

// Both need only the index's processes, are collective, and cover all shards.

/// See TraceIndex::overview.
std::vector<Totals> overview_of(const TraceIndex& index, const shards::Exchange& exchange);
Contents contents_of(const TraceIndex& index, const shards::Exchange& exchange);

}  // namespace landfall::scene
