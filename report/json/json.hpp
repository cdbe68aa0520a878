// The summary as JSON. packaging/schemas/summary.schema.json describes every key.
#pragma once

#include "analysis/statistics/statistics.hpp"
#include "report/exports/output.hpp"
#include "report/row_budget.hpp"

namespace landfall::report {

/// `path` names the trace in the commands that show its findings. `selection` is the one that the
/// run's statistics were gathered for.
void write_summary_json(const analysis::AnalysedRun& run, const std::string& path,
                        const model::Selection& selection, Output& output,
                        Extent extent = Extent::bounded);

}  // namespace landfall::report
