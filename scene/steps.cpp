#include "scene/steps.hpp"

#include "analysis/rates.hpp"
#include "scene/time_scale.hpp"

namespace landfall::scene {

using namespace model;

namespace {

constexpr double margin_around_step = 0.04;

/// The last step that begins by `time`, or else the first step.
std::size_t step_near(std::span<const TimeRange> steps, Time time) {
  const auto later = std::ranges::upper_bound(steps, time, {}, &TimeRange::begin);
  return later == steps.begin() ? 0 : static_cast<std::size_t>(later - steps.begin()) - 1;
}

/// The first and last step numbers that both runs have. If there are none, first > last.
std::pair<std::uint64_t, std::uint64_t> common_steps(const StepList& a, const StepList& b) {
  if (steps_of(a).empty() || steps_of(b).empty()) {
    return {1, 0};
  }
  return {std::max(number_of_step(a, 0), number_of_step(b, 0)),
          std::min(number_of_step(a, steps_of(a).size() - 1),
                   number_of_step(b, steps_of(b).size() - 1))};
}

/// Maps `time` from one range to the other in proportion. A time outside `from` keeps its distance
/// from the nearer end.
Time carried_over(Time time, TimeRange from, TimeRange to) {
  if (time <= from.begin || time >= from.end) {
    return time <= from.begin ? time - from.begin + to.begin : time - from.end + to.end;
  }
  return to.begin +
         analysis::scaled(to.length(), analysis::share(time - from.begin, from.length()));
}

}  // namespace

StepList::StepList(const TraceIndex& index) : start_up(index.analysis().efficiency.working.begin) {
  if (const std::optional<analysis::Steps>& steps = index.analysis().steps) {
    ranges = steps->ranges;
    first_number = steps->first;
    slowest_number = steps->slowest.number;
    median = steps->median;
  }
}

std::uint64_t number_of_step(const StepList& list, std::size_t step) {
  return list.first_number + step;
}

std::optional<std::size_t> step_numbered(const StepList& list, std::uint64_t number) {
  const std::uint64_t first = number_of_step(list, 0);
  return number >= first && number - first < steps_of(list).size() ? std::optional(number - first)
                                                                   : std::nullopt;
}

std::optional<std::size_t> step_at(const StepList& list, Time time) {
  const std::span<const TimeRange> steps = steps_of(list);
  const std::size_t step = step_near(steps, time);
  return !steps.empty() && steps[step].contains(time) ? std::optional(step) : std::nullopt;
}

std::size_t slowest_step(const StepList& list) {
  return step_numbered(list, list.slowest_number).value_or(0);
}

std::size_t typical_step(const StepList& list) {
  const std::span<const TimeRange> steps = steps_of(list);
  const auto distance = [median = list.median](TimeRange step) {
    return std::chrono::abs(step.length() - median);
  };
  return static_cast<std::size_t>(std::ranges::min_element(steps, {}, distance) - steps.begin());
}

std::size_t step_beside(const StepList& list, const View& view, Direction direction) {
  const std::span<const TimeRange> steps = steps_of(list);
  const bool forward = direction == Direction::forward;
  const Time middle = view.time.middle();
  const std::size_t current = view.step.value_or(step_near(steps, middle));
  if (!view.step && 2 * steps[current].overlap(view.time) < view.time.length()) {
    return step_near(steps, forward ? view.time.begin : view.time.end);
  }
  return forward ? std::min(current + 1, steps.size() - 1) : std::max<std::size_t>(current, 1) - 1;
}

View view_of_step(const StepList& list, std::size_t step, View view) {
  const TimeRange range = steps_of(list)[step];
  view.time = padded(range, margin_around_step);
  view.step = step;
  view.measured.reset();
  return view;
}

Time same_moment_by_step(const StepList& from, const StepList& to, Time time) {
  const auto [first, last] = common_steps(from, to);
  const std::uint64_t number =
      std::clamp(number_of_step(from, step_near(steps_of(from), time)), first, last);
  const TimeRange here = steps_of(from)[number - number_of_step(from, 0)];
  const TimeRange there = steps_of(to)[number - number_of_step(to, 0)];
  const auto start_up = [](const StepList& list, TimeRange step) {
    return TimeRange{std::min(list.start_up, step.begin), step.begin};
  };
  return time < here.begin ? carried_over(time, start_up(from, here), start_up(to, there))
                           : carried_over(time, here, there);
}

bool have_common_steps(const StepList& a, const StepList& b) {
  const auto [first, last] = common_steps(a, b);
  return first <= last;
}

}  // namespace landfall::scene
