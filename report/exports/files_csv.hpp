// The sums for each file, or every file call outside MPI, as rows of CSV.
#pragma once

#include "analysis/statistics/statistics.hpp"
#include "report/exports/output.hpp"

namespace landfall::report {

/// The files of MPI-IO, and then the others.
void write_files_csv(const analysis::AnalysedRun& run, Output& output);

/// By rank, thread and time. A fold of several calls is one row.
void write_file_calls_csv(const model::Trace& trace, const analysis::Analysis& analysis,
                          Output& output, const model::Progress& progress = {});

}  // namespace landfall::report
