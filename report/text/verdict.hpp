// What every output leads with: the verdict on a run, and its ledger, phases and efficiency.
#pragma once

#include <string>
#include <vector>

#include "analysis/ledger/phases.hpp"
#include "report/text/report.hpp"

namespace landfall::report {

/// Less would print as 0.0%.
inline constexpr double least_share_printed = 0.0005;

/// As it follows a share: "3% without a CPU".
const char* name_of(analysis::ledger::Heading heading);
/// "the lack of a CPU"
const char* name_of_loss(analysis::ledger::Heading heading);

/// One or two sentences. They name the largest loss and what it is worth, be it a finding or not.
std::string verdict(const analysis::AnalysedRun& run, const analysis::ledger::Phases& phases);

/// The ledger, the phases and the efficiency, each in a line, as far as the trace shows them.
std::vector<Line> at_a_glance(const analysis::AnalysedRun& run,
                              const analysis::ledger::Phases& phases);

}  // namespace landfall::report
