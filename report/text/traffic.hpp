// What is said of the bytes that move other than in messages: collectives, windows and files.
#pragma once

#include "report/text/report.hpp"

namespace landfall::report {

/// Empty where only messages move.
std::vector<Line> traffic_lines(const analysis::AnalysedRun& run);

Table files(const analysis::AnalysedRun& run, std::size_t most_rows);
Table windows(const analysis::AnalysedRun& run, std::size_t most_rows);
// The pairs with the most bytes, of each kind.
Table busiest_pairs(const analysis::AnalysedRun& run, std::size_t most_rows);
Table busiest_targets(const analysis::AnalysedRun& run, std::size_t most_rows);
Table busiest_collective_pairs(const analysis::AnalysedRun& run, std::size_t most_rows);

}  // namespace landfall::report
