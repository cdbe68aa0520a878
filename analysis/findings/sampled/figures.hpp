// The figures of the findings that rest on samples and on the ledger.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/code/profile.hpp"

namespace landfall::analysis::findings {

/// Cores that idle while others work.
struct IdleCores {
  enum class Why : std::uint8_t {
    serial_part,
    uneven_threads,
    no_threads,     ///< The job was given more cores than it has ranks and threads.
    sleeping_rank,  ///< Such as a master that only hands out tasks.
  };

  /// One function's part of the loss.
  struct Code {
    model::SiteId function;
    model::Duration length{};  ///< For how long it ran, summed over the ranks.
    model::Duration idle{};
    model::Duration main_at_work{};
    model::Duration others_at_work{};
  };

  Why why = Why::serial_part;
  // Over the finding's ranks.
  double cores = 0;
  double busy_cores = 0;   ///< On average.
  std::vector<Code> code;  ///< The costliest few first.
};

/// Some workers nap between polls, for lack of tasks, while others still compute.
struct UnevenTasks {
  model::Rank busiest;
  model::Duration on_busiest{};
  model::Rank least_busy;
  model::Duration on_least_busy{};
  std::vector<IdleCores::Code> code;  ///< What the busiest runs.
};

/// The time outside the recorded calls that goes to MPI all the same.
struct BindingCost {
  double share_of_run = 0;  ///< On the mean of the finding's ranks.
  bool is_python = false;
  std::vector<Occupation> callers;  ///< The costliest few first.
};

}  // namespace landfall::analysis::findings
