// What every finding looks at, and the record of which time already has an explanation.
#pragma once

#include <span>
#include <vector>

#include "analysis/efficiency.hpp"
#include "analysis/findings/cpu_waits.hpp"
#include "analysis/time_split.hpp"
#include "analysis/transport.hpp"

namespace landfall::analysis::findings {

/// What a finding must cost its worst-hit rank, as a fraction of the run from Init to Finalize.
/// A cause names something definite to change, so a small one is worth reading.
inline constexpr double least_share_of_cause = 0.02;
/// Some waiting for peers is normal: the ranks of a balanced run jitter by several percent.
inline constexpr double least_share_of_waiting = 0.10;
/// However short the run, less than this is one hiccup of the operating system.
inline constexpr model::Duration least_time = std::chrono::milliseconds(1);

class Context {
 public:
  Context(const model::Trace& trace, const Matching& matching, const TimeSplit& split,
          const Efficiency& efficiency, const model::Progress& progress);

  const model::Trace& trace;
  const Matching& matching;
  const TimeSplit& split;
  const Efficiency& efficiency;
  const model::Progress& progress;
  const Transport transport;
  const model::Column<model::Rank, double> ranks_per_cpu;

  model::Duration threshold(double share_of_run) const;
  /// Whether more ranks than CPUs share the place where this one runs.
  bool is_crowded(model::Rank rank) const;
  /// Whether the rank was crowded and may have been without a CPU for about all of `range`.
  bool may_be_starved(model::CallRef call, model::TimeRange range) const;

  /// Time that an earlier finding has explained, that was the tracer's, or that was not recorded.
  std::span<const model::TimeRange> claims(model::Rank rank) const { return claims_[rank]; }
  model::Duration claimed(model::Rank rank, model::TimeRange range) const;
  model::Duration unclaimed(model::Rank rank, model::TimeRange range) const {
    return range.length() - claimed(rank, range);
  }
  /// Different ranks may claim at once, but not while a pass reads the claims.
  void claim(model::Rank rank, const std::vector<model::TimeRange>& ranges);

  /// The parts of the calls that the thread of `near` made within `range`.
  Parts parts_within(model::CallRef near, model::TimeRange range) const;
  /// The parts of all calls that `ranks` made at `sites`.
  Parts parts_at(std::span<const model::Rank> ranks, std::span<const CallSite> sites) const;

 private:
  model::Column<model::Rank, std::vector<model::TimeRange>> claims_;
  /// For each claim, the length of all before it.
  model::Column<model::Rank, std::vector<model::Duration>> claimed_before_;
};

}  // namespace landfall::analysis::findings
