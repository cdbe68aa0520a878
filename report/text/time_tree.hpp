// The time by call path, from the top down: as a table, and as folded stacks.
#pragma once

#include "report/exports/output.hpp"
#include "report/text/report.hpp"

namespace landfall::report {

/// Names are indented by their depth. It leaves out what has under half a percent of all time.
/// Where not all of the rest fit, the costliest do, each with its callers.
Table time_tree(const analysis::AnalysedRun& run, std::size_t most_rows = all_rows);

/// For flame-graph tools: a line "main;solve;MPI_Recv 1200" for each stack, with its own time in
/// microseconds, summed over ranks.
void write_folded(const analysis::AnalysedRun& run, Output& output);

}  // namespace landfall::report
