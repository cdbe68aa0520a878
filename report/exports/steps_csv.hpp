// What each rank did in each step, as rows of CSV.
#pragma once

#include "analysis/analysis.hpp"
#include "report/exports/output.hpp"

namespace landfall::report {

/// By step and then by rank. Only the header where the run has no main loop.
void write_steps_csv(const model::Trace& trace, const analysis::Analysis& analysis, Output& output,
                     const model::Progress& progress = {});

}  // namespace landfall::report
