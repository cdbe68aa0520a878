// What a comparison says of steps, and of two runs on different numbers of ranks.
#pragma once

#include "report/text/report.hpp"

namespace landfall::report {

/// Code whose time grew with the ranks.
struct Growth {
  std::string name;
  bool in_mpi = false;
  model::Duration in_a{};
  model::Duration in_b{};
  double share_of_time = 0;  ///< Its growth, as a share of the larger run's time.
};

/// The largest first, down to a hundredth of the larger run's time. Empty without scaling.
std::vector<Growth> growths(const analysis::AnalysedRun& a, const analysis::AnalysedRun& b,
                            const analysis::Comparison& comparison);

/// A part of a run with steps, by its names in the text and in JSON.
struct PhaseChange {
  const char* name;
  const char* key;
  model::Duration in_a{};
  model::Duration in_b{};
};

/// Empty unless the steps of both runs are the same loop.
std::vector<PhaseChange> phase_changes(const analysis::Analysis& a, const analysis::Analysis& b,
                                       const analysis::Comparison& comparison);
/// Empty unless both runs have steps, and those may be different loops.
std::string other_loops_text(const analysis::AnalysedRun& a, const analysis::AnalysedRun& b,
                             const analysis::Comparison& comparison);

/// "With 4 times the ranks, B is 2.9 times as fast: a scaling efficiency of 72%. ..."
std::string scaling_text(const analysis::Scaling& scaling);
/// The functions and call paths whose time, summed over ranks, grew most. Empty without scaling.
Table unscaled(const analysis::AnalysedRun& a, const analysis::AnalysedRun& b,
               const analysis::Comparison& comparison, std::size_t most_rows);
/// Empty unless the steps of both runs are the same loop.
Table step_changes(const analysis::AnalysedRun& a, const analysis::AnalysedRun& b,
                   const analysis::Comparison& comparison);

}  // namespace landfall::report
