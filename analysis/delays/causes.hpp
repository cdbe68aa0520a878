// All waiting, by the code and the ranks that it started from.
#pragma once

#include <vector>

#include "analysis/code/profile.hpp"
#include "analysis/delays/origin.hpp"
#include "shards/exchange.hpp"

namespace landfall::analysis {

struct DelayCosts;

struct Cause {
  /// An origin of kind `computing`, `in_call` or `stall` without call sites is the sum of all of
  /// that kind that have no row of their own.
  Origin origin;
  /// Valid where the samples show which function the ranks spent more time in.
  model::SiteId function;
  std::vector<model::Rank> ranks;  ///< Empty for what is unexplained.
  model::Duration waiting{};
};

/// The costliest first. They add up to all waiting. Collective.
std::vector<Cause> list_causes(const model::Trace& trace, const DelayCosts& costs,
                               const shards::Exchange& exchange);

}  // namespace landfall::analysis
