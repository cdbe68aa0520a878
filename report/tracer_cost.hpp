// What tracing itself cost a run.
#pragma once

#include <string>

#include "analysis/statistics.hpp"
#include "report/json_values.hpp"

namespace landfall::report {

/// Empty unless the tracer took enough of some rank's time to distort the run.
std::string tracer_notice(const analysis::AnalysedRun& run);
Json tracer_json(const analysis::AnalysedRun& run);

}  // namespace landfall::report
