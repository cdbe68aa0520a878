// Sets of moments, as ranges that are in order and do not overlap.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "model/time.hpp"

namespace landfall::analysis {

/// Those of `ranges` that share some time with `window`.
inline std::span<const model::TimeRange> touching(std::span<const model::TimeRange> ranges,
                                                  model::TimeRange window) {
  const auto first = std::partition_point(
      ranges.begin(), ranges.end(), [&](model::TimeRange one) { return one.end <= window.begin; });
  return {first, std::partition_point(first, ranges.end(), [&](model::TimeRange one) {
            return one.begin < window.end;
          })};
}

inline model::Duration time_within(std::span<const model::TimeRange> ranges,
                                   model::TimeRange window) {
  model::Duration sum{};
  for (const model::TimeRange range : touching(ranges, window)) {
    sum += range.overlap(window);
  }
  return sum;
}

/// Calls `visit` with each piece of `window` that `holes` leave.
template <class Visit>
void for_each_outside(std::span<const model::TimeRange> holes, model::TimeRange window,
                      Visit visit) {
  for (const model::TimeRange hole : touching(holes, window)) {
    if (window.begin < hole.begin) {
      visit(model::TimeRange{window.begin, hole.begin});
    }
    window.begin = hole.end;
  }
  if (window.begin < window.end) {
    visit(window);
  }
}

/// Makes a set of any ranges, by sorting them and joining those that touch.
inline void unite(std::vector<model::TimeRange>& ranges) {
  std::sort(ranges.begin(), ranges.end(),
            [](model::TimeRange a, model::TimeRange b) { return a.begin < b.begin; });
  std::size_t kept = 0;
  for (const model::TimeRange range : ranges) {
    if (kept > 0 && range.begin <= ranges[kept - 1].end) {
      ranges[kept - 1].end = std::max(ranges[kept - 1].end, range.end);
    } else {
      ranges[kept++] = range;
    }
  }
  ranges.resize(kept);
}

constexpr model::TimeRange clipped(model::TimeRange range, model::TimeRange window) {
  const model::Time begin = std::max(range.begin, window.begin);
  return {begin, std::max(begin, std::min(range.end, window.end))};
}

}  // namespace landfall::analysis
