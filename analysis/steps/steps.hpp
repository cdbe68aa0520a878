// The main loop of a run: its steps, and their figures.
//
// The first few ranks each look for the loop among their own calls. The count on which most of
// them agree holds, with the times of the lowest such rank. So steps cost little on a large run,
// and can be found without reading the other ranks.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <vector>

#include "analysis/statistics/efficiency.hpp"
#include "analysis/steps/choice.hpp"

namespace landfall::analysis {

struct Step {
  std::uint64_t number = 0;
  model::TimeRange range;
};

/// The medians of the first and the last quarter of the steps.
struct Drift {
  model::Duration early{};
  model::Duration late{};
  /// The two are over a tenth apart, and so are most single steps of the two quarters.
  bool is_clear = false;
  // The means, which also show what grows in only some of the steps.
  model::Duration mean_early{};
  model::Duration mean_late{};
};

/// All but `ranges` is the same on all shards.
struct Steps {
  model::Rank rank;  ///< Whose calls give the times.
  /// The call that is made, the range that is entered or, without a region, the function that is
  /// entered, once in each step.
  CallSite marker;
  std::optional<OtherLoop> other;
  std::uint64_t first = 1;  ///< Above 1 only where `--steps` has left some out.
  std::uint64_t count = 0;
  model::TimeRange range;  ///< Start-up comes before it, and the end after it.
  /// Steps that a gap or the end of the record cuts. They count, but their lengths do not.
  std::uint64_t cut = 0;
  model::Duration median{};
  Step slowest;
  std::optional<Drift> drift;  ///< Empty for too few steps.
  /// Of all ranks, within `range` and before it.
  std::optional<PopEfficiencies> steady;
  std::optional<PopEfficiencies> start_up;
  std::vector<model::TimeRange> ranges;  ///< Of each step; on one shard only.
};

/// The trace does not have the steps or the marker that were asked for.
struct NoSuchSteps : std::runtime_error {
  enum class Cause : std::uint8_t { marker, loop, range };

  NoSuchSteps(Cause why, std::uint64_t steps)
      : std::runtime_error("no such steps"), cause(why), count(steps) {}

  Cause cause;
  std::uint64_t count;
};

/// This many ranks look for the loop, which is enough to outvote a master.
inline constexpr std::size_t ranks_asked_for_steps = 4;

/// Without the efficiencies. Empty where there is no main loop. Collective. Throws NoSuchSteps, on
/// all shards, if `choice` cannot be met.
std::optional<Steps> find_steps(const model::Trace& trace, const StepChoice& choice = {},
                                const model::Progress& progress = {},
                                const shards::Exchange& exchange = {});

}  // namespace landfall::analysis
