// A thread that joins others, or meets them at a barrier, goes on only when they have made their
// calls. No call shows that, but its samples do.
#pragma once

#include <vector>

#include "analysis/replay/graph.hpp"

namespace landfall::analysis::replay {

/// Adds to the rank's `needs`, and keeps them ordered by call.
void add_waits_for_threads(const model::Trace& trace, model::Rank rank, model::TimeRange working,
                           std::vector<Need>& needs);

}  // namespace landfall::analysis::replay
