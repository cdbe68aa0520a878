#include "viewer/window/two_runs.hpp"

#include "report/text/report.hpp"

namespace landfall::viewer {
namespace {

/// Less could not be seen in one step, and two runs of one program often differ by as much.
constexpr double least_change_shown = 0.05;

}  // namespace

std::string verdict_on_lengths(const query::Outline& a, const query::Outline& b) {
  return report::verdict(a.working.length(), b.working.length(),
                         a.job == query::JobState::finished && b.job == query::JobState::finished);
}

std::optional<std::size_t> step_of_the_change(const scene::StepList& a, const scene::StepList& b) {
  std::vector<std::pair<double, std::size_t>> changes;
  double in_a = 0;
  double in_b = 0;
  for (std::size_t step = 0; step < a.ranges.size(); ++step) {
    if (const auto same = scene::step_numbered(b, scene::number_of_step(a, step))) {
      const double before = model::in_seconds(a.ranges[step].length());
      const double after = model::in_seconds(b.ranges[*same].length());
      changes.emplace_back(after - before, step);
      in_a += before;
      in_b += after;
    }
  }
  if (std::abs(in_b - in_a) <= least_change_shown * std::min(in_a, in_b)) {
    return std::nullopt;
  }
  // Take the weighted median: half of the total difference lies in steps that have changed more.
  for (auto& [change, step] : changes) {
    change *= in_b > in_a ? 1 : -1;
  }
  std::ranges::sort(changes, std::greater());
  double rest = std::abs(in_b - in_a) / 2;
  for (const auto& [change, step] : changes) {
    rest -= change;
    if (rest <= 0) {
      return step;
    }
  }
  return std::nullopt;
}

}  // namespace landfall::viewer
