// The verdict, the ledger, the phases and the job in the summary's JSON.
#pragma once

#include <array>

#include "analysis/statistics/statistics.hpp"
#include "report/json/values.hpp"

namespace landfall::report {

/// In the order of Heading.
inline constexpr std::array heading_keys{"computing_s", "files_s",  "moving_data_s",
                                         "waiting_s",   "idle_s",   "without_cpu_s",
                                         "tracer_s",    "unknown_s"};
static_assert(heading_keys.size() == analysis::ledger::headings.size());

Json ledger_json(const analysis::ledger::Account& account);
void write_ledger(const analysis::AnalysedRun& run, JsonStream& stream);

}  // namespace landfall::report
