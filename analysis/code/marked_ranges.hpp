// The ranges that a program has marked: their sums, and where they lie.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "model/trace.hpp"
#include "shards/exchange.hpp"

namespace landfall::analysis {

/// A range that is nested in another of the same name adds no time. It adds to the count, except
/// for a PETSc event, which is counted as in PETSc's own log.
struct RangeRow {
  model::RegionId region;
  std::uint64_t count = 0;
  model::Duration time{};

  RangeRow& operator+=(const RangeRow& more);
};

/// Of all threads of `ranks`, the selected ranks of this shard. Costliest first. Collective: the
/// result covers all shards.
std::vector<RangeRow> sum_ranges(const model::Trace& trace, std::span<const model::Rank> ranks,
                                 model::TimeRange window, const shards::Exchange& exchange);

/// One item of a RegionLevel.
struct RangeVisit {
  model::TimeRange range;
  std::uint32_t entries = 1;  ///< See RegionLevel::Count.
};

/// The thread's visits to the regions that `is_wanted` picks, in order, without those inside
/// others.
std::vector<RangeVisit> visits_to(const model::Thread& thread,
                                  const std::function<bool(model::RegionId)>& is_wanted);

/// Those that are open throughout `range`, outermost first.
std::vector<model::RegionId> ranges_around(const model::Definitions& definitions,
                                           const model::Thread& thread, model::TimeRange range);

}  // namespace landfall::analysis
