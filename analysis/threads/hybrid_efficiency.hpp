// POP's multiplicative efficiencies for a program with MPI and OpenMP.
#pragma once

#include <optional>

#include "analysis/statistics/efficiency.hpp"
#include "analysis/threads/cores.hpp"
#include "analysis/threads/team.hpp"

namespace landfall::analysis {

/// The time for which the cores of a team idle while one of them works.
struct TeamLoss {
  model::Duration time{};
  bool is_serial = false;  ///< The others hardly work at all; otherwise they finish early.

  static TeamLoss of(const TeamPart& part, double cores);
};

/// Fractions from 0 to 1, where parallel = PopEfficiencies::parallel x threads, and
/// threads = serial_regions x parallel_regions.
struct HybridEfficiencies {
  double parallel = 1;        ///< The mean over all threads of the time at work / the run's length.
  double threads = 1;         ///< The same / the mean time that the ranks are outside MPI.
  double serial_regions = 1;  ///< What is not lost while one thread works alone.
  double parallel_regions = 1;  ///< What is not lost of the rest, to uneven work and the runtime.
};

/// Empty unless some rank has a team, and the run has an efficiency. Collective.
std::optional<HybridEfficiencies> measure_hybrid_efficiency(
    const model::Trace& trace, const Efficiency& efficiency,
    const model::Column<model::Rank, RankCores>& cores, const shards::Exchange& exchange);

}  // namespace landfall::analysis
