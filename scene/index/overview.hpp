// What a trace holds as a whole: its minimap, the entries of its legend, and its mean rows.
#pragma once

#include "scene/index/trace_index.hpp"

namespace landfall::scene {

// The first two need only the index's processes, are collective, and cover all shards.

/// See TraceIndex::overview.
std::vector<Totals> overview_of(const TraceIndex& index, const shards::Exchange& exchange);
Contents contents_of(const TraceIndex& index, const shards::Exchange& exchange);

/// See DrawingTables::means. It needs the whole trace.
std::vector<MeanCalls> means_of(const TraceIndex& index, const model::Progress& progress);

}  // namespace landfall::scene
