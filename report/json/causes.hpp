// The member "causes" of the summary.
#pragma once

#include "analysis/statistics/statistics.hpp"
#include "report/json/stream.hpp"

namespace landfall::report {

void write_causes(const analysis::AnalysedRun& run, JsonStream& stream);

}  // namespace landfall::report
