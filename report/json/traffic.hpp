// The summary's members from `traffic` to `collective_matrix`.
#pragma once

#include "report/json/values.hpp"

namespace landfall::report {

void write_traffic(const analysis::AnalysedRun& run, JsonStream& stream);

}  // namespace landfall::report
