// A few functions or ranges, none inside another, that divide a run as its author would.
//
// Starting with the outermost, a function is replaced by its callees if it holds three quarters of
// the time and of the MPI calls, or nine tenths of the time and most of that in its callees. The
// phases are then usually the callees of the main loop.
//
// Where a program has marked ranges, the outermost are its phases, unless one holds nearly all the
// others. Functions then divide only the time outside all ranges. A long start-up is one phase.
#pragma once

#include <string>
#include <vector>

#include "analysis/statistics/statistics.hpp"

namespace landfall::analysis::ledger {

struct Phase {
  std::string name;  ///< Unlike that of any other phase.
  /// From the outermost, to the phase's own function or to the caller of its MPI function. Where
  /// several places have the name, it is the costliest.
  std::vector<model::Site> frames;
  model::Duration time{};  ///< With all that it calls, summed over ranks.
};

struct Phases {
  std::vector<Phase> list;  ///< Costliest first. Empty where the trace names no code.
  model::Duration whole{};  ///< The time of which they are parts.
};

/// From ranges or another tool's regions where the trace has them, and else from call paths and
/// samples.
/// Workers' time is in none: a phase lasts as long as the thread that calls it.
Phases find_phases(const AnalysedRun& run);

}  // namespace landfall::analysis::ledger
