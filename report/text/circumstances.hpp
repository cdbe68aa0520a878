// The circumstances of a run in a few short lines, however many ranks and hosts it had.
#pragma once

#include <string>
#include <vector>

#include "analysis/compare/comparison.hpp"

namespace landfall::report {

struct Circumstance {
  std::string name;   ///< "library", "hosts", "rank order", "binding", ...
  std::string value;  ///< "Open MPI 4.1.4", "125, with 24 ranks each", ...
};

/// Program, library, placement, binding and the variables for threads. What the trace does not
/// record is left out.
std::vector<Circumstance> describe_run(const model::Trace& trace);

/// The lines in which the descriptions of two runs differ, by name. A description lists only the
/// first few hosts and bindings, so a rank that moved where they do not show it gets a line too.
/// So does a clear change in peak memory.
std::vector<analysis::Difference> changed_circumstances(const model::Trace& a,
                                                        const model::Trace& b,
                                                        const analysis::Comparison& comparison);

/// Zero where the trace does not say.
std::size_t count_hosts(const model::Trace& trace);

/// How far the times of some rank may differ from rank 0's clock.
model::Duration greatest_clock_error(const model::Trace& trace);

/// "CPUs 0-3,8", or nothing where the trace does not say.
std::string describe_cpus(const model::Placement& placement);

}  // namespace landfall::report
