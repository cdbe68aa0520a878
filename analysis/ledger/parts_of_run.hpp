// What the phases are made from, where a run's statistics as a whole do not tell: the time in
// ranges, in the code outside them, and in a long start-up.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "analysis/code/profile.hpp"
#include "analysis/code/region_times.hpp"
#include "analysis/steps/steps.hpp"

namespace landfall::analysis::ledger {

/// Sums over the threads that call MPI.
struct PartOfRun {
  struct Calls {
    std::uint64_t count = 0;
    model::Duration time{};

    Calls& operator+=(const Calls& more);
  };

  model::Duration time{};
  RegionTimes ranges;  ///< As sum_region_totals gives them.
  // Outside all ranges.
  std::map<CallSite, Calls> calls;
  model::Duration between_calls{};
  Profile profile;

  PartOfRun& operator+=(const PartOfRun& more);
};

struct PartsOfRun {
  std::optional<PartOfRun> start_up;  ///< Before the first step, if that is much of the run.
  PartOfRun rest;
};

/// Nothing where there are neither ranges nor such a start-up, and where another tool has recorded
/// the program's functions. Collective.
std::optional<PartsOfRun> divide_run(const model::Trace& trace, const Efficiency& efficiency,
                                     const std::optional<Steps>& steps,
                                     const model::Progress& progress,
                                     const shards::Exchange& exchange);

}  // namespace landfall::analysis::ledger
