// What changed from run A to run B. They may be different builds, on different numbers of ranks.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/statistics/statistics.hpp"

namespace landfall::analysis {

/// One MPI function, or one call site or path of it, in both runs. Where a run lacks it, its count
/// is 0.
struct CallChange {
  std::string name;
  bool init_or_finalize = false;
  model::SiteId site_a;  ///< Invalid for a function's row and where the run lacks it.
  model::SiteId site_b;
  CallSite path_a;  ///< Its region is valid only in a path's row, where the run has it.
  CallSite path_b;
  CallTotals a;
  CallTotals b;

  /// Of the sum over ranks.
  model::Duration change() const { return b.time() - a.time(); }
};

/// One sampled function, or another activity, summed over ranks. A run that lacks it has no time.
struct OccupationChange {
  Occupation a;
  Occupation b;
};

/// Positions in the runs' Analysis::findings. A finding came if `a` is empty, and went if `b` is.
struct FindingChange {
  std::optional<std::size_t> a;
  std::optional<std::size_t> b;
};

/// A side is empty where a setting has its default, or where the trace does not say.
struct Difference {
  std::string name;
  std::optional<std::string> a;
  std::optional<std::string> b;
};

/// The entries that only one side has or whose values differ, by name.
std::vector<Difference> differences(const std::map<std::string, std::string>& a,
                                    const std::map<std::string, std::string>& b);

/// Whether a setting that the run does not list is known to have had its default.
bool records_settings(const model::Run& run);

struct MovedRank {
  model::Rank rank;
  bool to_another_host = false;  ///< Otherwise only to other CPUs.
};

/// From the run with fewer ranks to the one with more, whichever of them is A.
struct Scaling {
  bool b_has_more = true;
  double ranks_ratio = 1;
  double speed_up = 1;
  std::optional<double> speed_up_of_steps;  ///< Of the median step, where it is the same loop.

  /// For a fixed problem size. If the problem grew with the ranks, `speed_up` is the efficiency.
  double efficiency() const { return speed_up / ranks_ratio; }
  /// What a time that is summed over ranks grew by. With perfect scaling, no such time does.
  model::Duration growth(model::Duration in_a, model::Duration in_b) const {
    return b_has_more ? in_b - in_a : in_a - in_b;
  }
};

struct Comparison {
  /// B's time from Init to Finalize over A's, less one: 0.1 is 10% slower. Empty if A took none.
  std::optional<double> slowdown;
  std::optional<Scaling> scaling;  ///< Where two finished runs differ in their number of ranks.
  std::vector<CallChange> calls;   ///< Largest change first, as in the next three.
  std::vector<CallChange> sites;   ///< Empty unless both traces have call sites.
  std::vector<CallChange> paths;   ///< Empty if one trace lacks the outer frames.
  std::vector<OccupationChange> occupations;  ///< Empty unless both runs were sampled.
  std::vector<FindingChange> findings;        ///< B's in their order, then those that went.
  std::vector<Difference> settings;           ///< By name.
  /// Empty if all ranks are placed alike, or the runs have different numbers of them.
  std::optional<MovedRank> first_moved;
  bool is_same_loop = false;  ///< Both runs have steps, and a step of one is like one of the other.
  bool knows_starts = true;   ///< When MPI_Init returned. An old saved summary does not say.
};

/// It reads no events, so it may run on any one shard. `steps_are_chosen` if the user has named
/// what marks the steps of both.
Comparison compare(const AnalysedRun& a, const AnalysedRun& b, bool steps_are_chosen = false);

}  // namespace landfall::analysis
