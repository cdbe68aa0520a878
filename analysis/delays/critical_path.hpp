// The chain of work that set the run's length: from its end backwards, passing to the peer
// wherever a rank had waited for one. Shortening anything else leaves the run as long as it was.
#pragma once

#include <vector>

#include "analysis/code/profile.hpp"
#include "analysis/statistics/efficiency.hpp"
#include "analysis/wait_states/time_split.hpp"

namespace landfall::analysis {

/// The path's time in one call site, or in the program's own code between two.
struct PathPiece {
  bool in_mpi = false;  ///< If so, `from` and `to` are the same.
  CallSite from;        ///< Its region is invalid before a thread's first call.
  CallSite to;          ///< Its region is invalid after a thread's last call.
  model::Duration time{};
};

/// `segments` covers only this shard. The other members cover all shards.
struct CriticalPath {
  model::Duration length{};  ///< Init and Finalize left out.
  /// When the path ran on each local rank, in order. On a path of more than a million hops,
  /// neighbouring segments are joined across gaps of under a millionth of the run; the totals stay
  /// exact.
  model::Column<model::Rank, model::Rows<model::TimeRange>> segments;
  model::Column<model::Rank, model::Duration> by_rank;  ///< Adds up to `length`.
  std::vector<PathPiece> pieces;  ///< Longest first. With `tracer_pauses` they add up to `length`.
  model::Duration tracer_pauses{};  ///< With the tracer's work between calls.
  Profile profile;                  ///< Of its time outside MPI.
  /// The part of `length` that is Parts::unknown. If that was waiting, the true path lies
  /// elsewhere.
  model::Duration unknown{};
};

/// Collective.
CriticalPath find_critical_path(const model::Trace& trace, const Matching& matching,
                                const TimeSplit& split, const Efficiency& efficiency,
                                const shards::Exchange& exchange = {});

}  // namespace landfall::analysis
