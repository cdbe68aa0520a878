// A run's time, and the part of it that the machine took and not the program.
//
// What a neighbour takes in memory bandwidth or clock speed is not seen here, and shows only as the
// spread of repeats.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runs/load.hpp"

namespace landfall::runs::compare {

struct TimedRun {
  std::string name;
  std::size_t ranks = 0;
  model::Seconds time{};  ///< From MPI_Init to MPI_Finalize.
  bool is_incomplete = false;
  bool is_excerpt = false;
  // These two are estimates of how much longer the run became.
  /// While other work had its CPUs. What its own ranks took from each other is not in it. Empty
  /// where the trace does not say.
  std::optional<model::Seconds> without_cpu;
  model::Seconds by_slow_hosts{};  ///< The gains of the findings that blame a host or its link.
  std::vector<std::string> slow_hosts;

  model::Seconds by_machine() const {
    return without_cpu.value_or(model::Seconds()) + by_slow_hosts;
  }
};

/// Its document must have been read with `members_in_detail`.
TimedRun time_of(const LoadedRun& run);

}  // namespace landfall::runs::compare
