// What is said of where the ranks of an incomplete run are.
#pragma once

#include "report/row_budget.hpp"
#include "report/text/report.hpp"

namespace landfall::report {

/// For each group of ranks: in `label` who is where, and in `text` their stack, which may be empty.
std::vector<Line> open_calls(const analysis::AnalysedRun& run, Extent stacks = Extent::bounded);

}  // namespace landfall::report
