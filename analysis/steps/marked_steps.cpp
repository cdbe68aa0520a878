#include "analysis/steps/marked_steps.hpp"

#include <algorithm>
#include <map>

#include "analysis/quantiles.hpp"
#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"

namespace landfall::analysis::steps {

using namespace model;

std::vector<TimeRange> steps_of_visits(const std::vector<RangeVisit>& visits, TimeRange working) {
  // Bounds the memory for a range that is entered without end.
  constexpr std::size_t most_steps = 10'000'000;
  constexpr Duration longest_fold = std::chrono::milliseconds(10);
  std::vector<Time> begins;
  std::vector<Duration> gaps{Duration()};
  Time end{};
  for (auto visit = visits.begin(); visit != visits.end(); ++visit) {
    const auto& [range, entries] = *visit;
    if (entries > 0 && !begins.empty()) {
      gaps.push_back(range.begin - end);
    }
    // A fold tells only the mean of its entries, and lacks the time between them.
    const Duration span =
        visit + 1 != visits.end() ? visit[1].range.begin - range.begin : range.length();
    for (std::uint32_t entry = 0; entry < entries && begins.size() < most_steps; ++entry) {
      begins.push_back(range.begin +
                       std::min(span, std::max(longest_fold, range.length())) / entries * entry);
    }
    end = range.end;
  }
  const Duration usual_gap = upper_median(std::move(gaps));
  std::vector<TimeRange> steps;
  for (std::size_t at = 0; at < begins.size(); ++at) {
    steps.push_back(
        clipped({begins[at], at + 1 < begins.size() ? begins[at + 1] : end + usual_gap}, working));
  }
  return steps;
}

RegionId range_around_rounds(const Definitions& definitions, const Thread& thread,
                             Duration working) {
  struct Visits {
    std::uint64_t entries = 0;
    TimeRange span{never, {}};
    Duration time{};
    bool has_folds = false;
  };
  for (const RegionLevel& level : thread.levels) {
    std::map<RegionId, Visits> by_region;
    for (std::size_t item = 0; item < level.region.size(); ++item) {
      Visits& visits = by_region[level.region[item]];
      const std::uint32_t entries = level.entries_of(item);
      visits.entries += entries;
      visits.span = {std::min(visits.span.begin, level.enter[item]), level.leave[item]};
      visits.time += level.leave[item] - level.enter[item];
      visits.has_folds = visits.has_folds || entries > 1;
    }
    bool has_outer_range = false;
    for (const auto& [id, visits] : by_region) {
      if (definitions.regions[id].source == RangeSource::none ||
          share(visits.time, working) < dominant_share) {
        continue;
      }
      if (visits.entries >= least_for_a_pattern && !visits.has_folds &&
          is_most(visits.time, visits.span.length())) {
        return id;
      }
      has_outer_range = has_outer_range || visits.entries < least_for_a_pattern;
    }
    if (!has_outer_range) {
      break;
    }
  }
  return {};
}

}  // namespace landfall::analysis::steps
