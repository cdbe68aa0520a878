// Turns blocked calls into the parts of a finding.
#pragma once

#include <vector>

#include "analysis/findings/context.hpp"
#include "analysis/findings/deadlock/wait_graph.hpp"

namespace landfall::analysis::findings {

using BlockedList = std::vector<const BlockedCall*>;

/// Also drops invalid ranks.
void sort_uniquely(std::vector<model::Rank>& ranks);

/// Groups the calls by their sites and first needs. The largest group comes first.
std::vector<BlockedGroup> group_alike(const WaitGraph& graph, const BlockedList& calls);

/// A finding without its figures, which highlights the calls and their first needs.
Finding finding_of_blocked(const Context& context, Kind kind, const BlockedList& calls);

}  // namespace landfall::analysis::findings
