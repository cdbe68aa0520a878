// Compares the time that one rank spends outside MPI with another's.
#pragma once

#include "analysis/findings/context.hpp"

namespace landfall::analysis::findings {

struct WorkComparison {
  LoadImbalance::Excess excess;
  std::optional<double> slowdown;  ///< See LoadImbalance.
  /// The one rank's time in the stretches, or else the functions, that the other hardly runs.
  model::Duration in_own_stretches{};
  model::Duration in_own_functions{};
};

/// Collective.
WorkComparison compare_work(const Context& context, model::Rank rank, model::Rank other);

/// What all ranks run more of in the last quarter of their stretches than in the first. Collective.
GrowingCode growing_code(const Context& context);

}  // namespace landfall::analysis::findings
