// Every message, or every access, as a row of CSV.
#pragma once

#include "analysis/matching/matching.hpp"
#include "report/exports/output.hpp"

namespace landfall::report {

/// Streams the rows by receiver, and for each in the order in which it posted its receives.
void write_csv(const model::Trace& trace, const analysis::Matching& matching, Output& output,
               const model::Progress& progress = {});

/// One-sided and file transfers, neighbours' parts and epochs, by rank and time.
void write_accesses_csv(const model::Trace& trace, Output& output,
                        const model::Progress& progress = {});

}  // namespace landfall::report
