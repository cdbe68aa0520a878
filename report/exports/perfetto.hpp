// The timeline as Chrome trace JSON, which Perfetto opens.
#pragma once

#include "analysis/analysis.hpp"
#include "report/exports/output.hpp"

namespace landfall::report {

/// Streamed. A rank is a process with that id, calls and regions are slices, requests and findings
/// are async slices, and each message is a flow to where it really completed.
void write_perfetto(const model::Trace& trace, const analysis::Analysis& analysis, Output& output,
                    const model::Progress& progress = {});

}  // namespace landfall::report
