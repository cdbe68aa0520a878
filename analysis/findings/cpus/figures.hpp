// The figures of oversubscription.
#pragma once

#include <cstdint>
#include <optional>

#include "analysis/wait_states/cpu_waits.hpp"

namespace landfall::analysis::findings {

struct Oversubscription {
  std::uint64_t crowded_hosts = 0;
  CpuTotals totals;  ///< Of the finding's ranks.
  // The worst host.
  model::HostId host;
  std::uint64_t ranks = 0;
  std::uint64_t hardware_threads = 0;
  std::uint64_t cores = 0;      ///< Zero where unknown.
  std::optional<double> quota;  ///< In CPUs; only if it is what limits the ranks.
  double usable_cpus = 0;
  double ranks_per_core = 0;
};

/// Ranks that have a CPU each, and still wait for one.
struct SharedCpu {
  bool with_own_threads = false;  ///< If not, with something outside the job.
  CpuTotals totals;               ///< Of the finding's ranks.
  model::Rank rank;               ///< The worst-hit rank.
  double busy_threads = 1;        ///< About how many threads of `rank` wanted a CPU.
};

}  // namespace landfall::analysis::findings
