// A neighbourhood collective whose sources have all come, and which still stands, is waiting for
// one of the destinations that have not.
#pragma once

#include "analysis/findings/deadlock/wait_graph.hpp"

namespace landfall::analysis::findings {

/// Gives those needs to each of this shard's `calls` that waits for nothing else. Collective.
void add_needs_of_destinations(const Context& context, CallsByRank& calls);

}  // namespace landfall::analysis::findings
