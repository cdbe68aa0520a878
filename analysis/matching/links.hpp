// Finds the dependencies of one-sided calls, and the stalls of nonblocking collectives.
#pragma once

#include "analysis/matching/matching.hpp"

namespace landfall::analysis {

using LinksByRank = model::Column<model::Rank, Links>;

/// The last step of matching. Collective, as are its parts below, each of which adds its own kinds.
LinksByRank find_links(const model::Trace& trace, const Matching& matching,
                       const model::Progress& progress, const shards::Exchange& exchange);

void link_epochs(const model::Trace& trace, const shards::Exchange& exchange, LinksByRank& links);
void link_locks(const model::Trace& trace, const shards::Exchange& exchange, LinksByRank& links);
void link_unrecorded_peers(const model::Trace& trace, LinksByRank& links);
void link_absent_targets(const model::Trace& trace, const shards::Exchange& exchange,
                         LinksByRank& links);
void link_absent_members(const model::Trace& trace, const Matching& matching,
                         const shards::Exchange& exchange, LinksByRank& links);

/// The one-sided call in which the thread that opened `epoch` was at `time`, while the epoch was
/// open. A library may put off its wait until any of them. Invalid if there is none.
model::CallId call_of_epoch_at(const model::Trace& trace, model::Rank rank,
                               const model::Access& epoch, model::Time time);

/// The links of one call.
model::IdRange<LinkId> links_of(const Links& links, model::CallId call);

}  // namespace landfall::analysis
