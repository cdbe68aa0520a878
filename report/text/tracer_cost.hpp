// What tracing itself cost a run.
#pragma once

#include <string>

#include "analysis/statistics/statistics.hpp"

namespace landfall::report {

/// Over the selected ranks.
struct TracerCost {
  explicit TracerCost(const analysis::AnalysedRun& run);

  analysis::TracerTime sum;
  model::Duration working{};
  double most = 0;  ///< The greatest share of one rank's time.
  model::Rank most_on;
};

/// Empty unless the tracer took enough of some rank's time to distort the run.
std::string tracer_notice(const analysis::AnalysedRun& run);

}  // namespace landfall::report
