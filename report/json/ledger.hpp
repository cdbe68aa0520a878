// The verdict, the ledger, the phases and the job in the summary's JSON.
#pragma once

#include "analysis/statistics/statistics.hpp"
#include "report/json/stream.hpp"

namespace landfall::report {

void write_ledger(const analysis::AnalysedRun& run, JsonStream& stream);

}  // namespace landfall::report
