// Ranks that are blocked when the record ends, but wait for one that may still act.
#pragma once

#include <optional>

#include "analysis/findings/deadlock/blocked_groups.hpp"

namespace landfall::analysis::findings {

/// A finding of a late peer, for those of `calls` that had waited for a large share of the run. A
/// dead rank is never late: waits for one become a blind spot in `context`. Collective.
std::optional<Finding> measure_last_waits(Context& context, const WaitGraph& graph,
                                          BlockedList calls);

}  // namespace landfall::analysis::findings
