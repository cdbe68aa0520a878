// How many cores each rank holds.
//
// Being allowed on a CPU is not holding it: a small job on a workstation was not given the whole
// machine. A rank holds a core for each thread of its OpenMP team, and those that were set aside
// for it, by the batch system, by the launcher, or by a binding that it shares with no other rank.
#pragma once

#include <algorithm>
#include <cstdint>

#include "model/trace.hpp"
#include "shards/exchange.hpp"

namespace landfall::analysis {

struct RankCores {
  std::uint32_t team = 1;  ///< See team_size. No more than its share of the host's CPUs.
  double given = 1;
  double at_most = 0;  ///< Its share of the host's CPUs; zero where that is not known.

  double held() const { return std::max<double>(team, given); }
};

/// For the ranks of all shards. Collective.
model::Column<model::Rank, RankCores> find_cores(const model::Trace& trace,
                                                 const shards::Exchange& exchange);

}  // namespace landfall::analysis
