// The summary and the comparison as JSON. The schemas in packaging/schemas describe every key. Each
// `path` is where a trace lies, for the commands that show its findings.
#pragma once

#include "analysis/compare/comparison.hpp"
#include "report/exports/output.hpp"
#include "report/row_budget.hpp"

namespace landfall::report {

// A path is that of the trace, for the commands that show its findings.

/// `selection` is the one that the run's statistics were gathered for.
void write_summary_json(const analysis::AnalysedRun& run, const std::string& path,
                        const model::Selection& selection, Output& output,
                        Extent extent = Extent::bounded);

void write_comparison_json(const analysis::AnalysedRun& a, const std::string& path_a,
                           const analysis::AnalysedRun& b, const std::string& path_b,
                           const analysis::Comparison& comparison, Output& output,
                           Extent extent = Extent::bounded);

}  // namespace landfall::report
