// Navigation by steps. Here a step is its position among the loaded ones, which differs from the
// number that a user sees.
#pragma once

#include <optional>
#include <span>

#include "scene/view.hpp"

namespace landfall::scene {

/// A cheap view of a run's steps, from its index or from what a window has been told of it.
struct StepList {
  StepList() = default;
  StepList(const TraceIndex& index);  // NOLINT(google-explicit-constructor)

  std::span<const model::TimeRange> ranges;  ///< Empty where the run has no main loop.
  std::uint64_t first_number = 1;
  std::uint64_t slowest_number = 0;
  model::Duration median{};
  model::Time start_up{};  ///< When the start-up before the first step begins.
};

inline std::span<const model::TimeRange> steps_of(const StepList& steps) {
  return steps.ranges;
}

// The functions that take or return a plain position need at least one step.

std::uint64_t number_of_step(const StepList& list, std::size_t step);
std::optional<std::size_t> step_numbered(const StepList& list, std::uint64_t number);
std::optional<std::size_t> step_at(const StepList& list, model::Time time);

std::size_t slowest_step(const StepList& list);
/// The one whose length is nearest to the median.
std::size_t typical_step(const StepList& list);
/// The step after or before the one in view. Where no step fills half of the view, it is the first
/// in view going forward, and the last going backward.
std::size_t step_beside(const StepList& list, const View& view, Direction direction);
View view_of_step(const StepList& list, std::size_t step, View view);

/// The moment of run `to` that is as far into the step of the same number as `time` is in `from`.
/// Before their common steps it is the same share of the start-up, and after them the same distance
/// in time.
model::Time same_moment_by_step(const StepList& from, const StepList& to, model::Time time);
/// Whether some step number is loaded in both runs.
bool have_common_steps(const StepList& a, const StepList& b);

}  // namespace landfall::scene
