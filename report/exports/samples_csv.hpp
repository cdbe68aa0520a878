// Every sample as a row of CSV.
#pragma once

#include "analysis/analysis.hpp"
#include "report/exports/output.hpp"

namespace landfall::report {

/// By rank, thread and time.
void write_samples_csv(const model::Trace& trace, const analysis::Analysis& analysis,
                       Output& output, const model::Progress& progress = {});

}  // namespace landfall::report
