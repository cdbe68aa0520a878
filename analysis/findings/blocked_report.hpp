// Says where the ranks of an unfinished job are blocked.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "analysis/findings/finding.hpp"
#include "analysis/findings/wait_graph.hpp"

namespace landfall::analysis::findings {

/// A finding's ranks, time, sites, highlights and table. Its summary has a sentence on each group
/// of ranks that are alike, each after a space.
Finding describe_blocked(const Context& context, Kind kind,
                         std::span<const BlockedCall* const> calls);

/// For those of `calls` that had long been waiting for a rank that might still have come.
std::optional<Finding> explain_last_waits(const Context& context, const WaitGraph& graph,
                                          std::vector<const BlockedCall*> calls);

/// "tag 7", "any tag"
std::string tag_words(std::int32_t tag);

}  // namespace landfall::analysis::findings
