// A run's phases as rows of CSV.
#pragma once

#include "analysis/statistics/statistics.hpp"
#include "report/exports/output.hpp"

namespace landfall::report {

/// Costliest first.
void write_phases_csv(const analysis::AnalysedRun& run, Output& output);

}  // namespace landfall::report
