// Orders the sends and receives that several threads of a rank posted on one channel at once.
#pragma once

#include "analysis/matching/sides.hpp"

namespace landfall::analysis {

struct ThreadOrder {
  model::Column<model::Rank, PlaceTakers> takers;
  RequestsByRank size_mismatches;  ///< See PossibleOrder::misfits.
};

/// Collective. It costs next to nothing where each rank has one thread.
ThreadOrder order_threads(const model::Trace& trace, const model::Progress& progress,
                          const shards::Exchange& exchange);

}  // namespace landfall::analysis
