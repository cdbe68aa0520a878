// The time outside MPI: by function, by rank, and by stretch between two calls.
//
// One pass over the calls and samples. The result grows with the program's code, not with its run.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/code/call_site.hpp"
#include "analysis/code/profile.hpp"
#include "model/progress.hpp"
#include "shards/exchange.hpp"

namespace landfall::analysis {

/// All the time between a call at `from` and the same thread's next call, at `to`.
struct StretchRow {
  CallSite from;  ///< Its region is invalid if that call lies before the loaded part.
  CallSite to;    ///< Its region is invalid if that call lies after the loaded part.
  std::uint64_t count = 0;
  /// Measured, not sampled. The tracer's pauses and the time with recording off are left out.
  model::Duration time{};
  model::PathId callers;  ///< See callers_throughout.
  Profile profile;
};

struct OccupationRow {
  Occupation sum;  ///< Over the ranks.
  model::Rank most_on;
  model::Duration most{};  ///< The time on that rank.
};

/// Small enough for every shard to have each rank's.
struct BriefProfile {
  ActivityTimes times;
  std::vector<Occupation> functions;  ///< The costliest few.

  static BriefProfile of(const ActivityTimes& times, std::span<const Occupation> costliest_first);
};

struct Computing {
  std::vector<StretchRow> stretches;  ///< Longest first. They need no samples.
  model::Duration time{};             ///< Of all stretches.
  ActivityTimes sampled;              ///< Its total estimates `time`, where there are samples.
  Profile workers;                    ///< See profile_of_workers. They have no stretches.
  // These two include the workers.
  std::vector<OccupationRow> occupations;  ///< Costliest first.
  model::Column<model::Rank, BriefProfile> ranks;

  ActivityTimes of_all_threads() const { return ActivityTimes(sampled) += workers.times; }
};

/// Sums all threads of `ranks`, the selected ranks of this shard. Collective: the result covers all
/// shards.
Computing sum_computing(const model::Trace& trace, std::span<const model::Rank> ranks,
                        model::TimeRange range, const model::Progress& progress = {},
                        const shards::Exchange& exchange = {});

}  // namespace landfall::analysis
