// Says how to get names, where their lack hides a good part of a run.
#pragma once

#include <string>

#include "analysis/statistics/statistics.hpp"

namespace landfall::report {

/// About the module that hides most. Empty if none matters.
std::string unnamed_code_notice(const analysis::AnalysedRun& run);

}  // namespace landfall::report
