// What the waiting started from.
#pragma once

#include "report/text/report.hpp"

namespace landfall::report {

/// Empty where the ranks hardly wait.
Table causes(const analysis::AnalysedRun& run, std::size_t most_rows);

}  // namespace landfall::report
