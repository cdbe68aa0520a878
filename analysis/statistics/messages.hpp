// The half of the statistics that comes from requests: completions, the matrix and message sizes.
#pragma once

#include "analysis/statistics/statistics.hpp"

namespace landfall::analysis {

/// `statistics.ranks` must hold the selected ranks already.
void add_message_statistics(const model::Trace& trace, const Matching& matching,
                            model::TimeRange range, const FirstOpenRequest& first_open,
                            const model::Progress& progress, const shards::Exchange& exchange,
                            Statistics& statistics);

/// Sums over `ranks`, the selected ranks of this shard. Collective.
OtherTraffic sum_other_traffic(const model::Trace& trace, std::span<const model::Rank> ranks,
                               model::TimeRange range, const shards::Exchange& exchange);

}  // namespace landfall::analysis
