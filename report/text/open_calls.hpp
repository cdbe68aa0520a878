// What is said of where the ranks of an incomplete run are.
#pragma once

#include "report/row_budget.hpp"
#include "report/text/report.hpp"

namespace landfall::report {

/// For each group of ranks: in `label` who is where, and in `text` their stack, which may be empty.
std::vector<Line> open_calls(const analysis::AnalysedRun& run, Extent stacks = Extent::bounded);

/// To follow "is": "in find_bin (search.c:9), and has been under find_bin for 4.2 s".
std::string whereabouts_text(const model::Definitions& definitions,
                             const analysis::Whereabouts& code);

}  // namespace landfall::report
