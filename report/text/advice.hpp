// What to try on a run without findings, where its figures point to something.
#pragma once

#include <string>

#include "analysis/statistics/statistics.hpp"

namespace landfall::report {

/// Empty for most runs. No gain goes with it, since the trace cannot show what these changes save.
std::string advice_without_findings(const analysis::AnalysedRun& run);

}  // namespace landfall::report
