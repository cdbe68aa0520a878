// A neighbourhood collective that is still blocked although all its sources have entered it is
// waiting for one of its absent destinations.
#pragma once

#include "analysis/findings/deadlock/wait_graph.hpp"

namespace landfall::analysis::findings {

/// Gives those needs to each of this shard's `calls` that waits for nothing else. Collective.
void add_needs_of_destinations(const Context& context, CallsByRank& calls);

}  // namespace landfall::analysis::findings
