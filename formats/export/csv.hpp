// Every message as a row of CSV.
#pragma once

#include "analysis/matching.hpp"
#include "formats/export/output.hpp"

namespace landfall::formats {

/// Streams the rows by receiver, and for each in the order in which it posted its receives.
void write_csv(const model::Trace& trace, const analysis::Matching& matching, Output& output,
               const model::Progress& progress = {});

}  // namespace landfall::formats
