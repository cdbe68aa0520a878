// What every output says of a scaling study, as plain, unescaped text.
#pragma once

#include <string>
#include <vector>

#include "report/text/table.hpp"
#include "runs/scale/study.hpp"

namespace landfall::runs::scale {

/// "lmp: 9 runs on 32 to 128 ranks"
std::string headline(const Study& study);
/// The best sizes, and the greatest limit.
std::string verdict(const Study& study);
/// Whether the problem is fixed or grows, and how that shows.
std::string problem_text(const Study& study);
/// Why the figures may mislead.
std::vector<std::string> caveats(const Study& study);
/// Empty if all that was asked for is predicted.
std::string refusal_text(const Study& study);
/// "waiting for MPI_Recv under collect_probes"
std::string limit_name(const Limit& limit);

/// The measured sizes, their factors, the predictions, the limits, the ledger and the phases.
std::vector<report::Table> tables(const Study& study, std::size_t most_rows);

}  // namespace landfall::runs::scale
