#include "scene/time_scale.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdint>

#include "analysis/rates.hpp"

namespace landfall::scene {

using analysis::scaled;
using model::Duration;
using model::Time;
using model::TimeRange;

namespace {

/// Room for the longest label, "123.456 ms", and a gap.
constexpr double tick_distance = 88;
/// Ticks that would need more significant digits than this count from an origin.
constexpr std::int64_t most_steps_from_zero = 100'000;

/// In the largest unit that `magnitude` reaches.
std::string format_in_unit(Time time, Duration resolution, Duration magnitude) {
  constexpr std::array names{"ns", "us", "ms", "s"};
  std::size_t unit = 0;
  std::int64_t size = 1;
  while (unit + 1 < names.size() && magnitude.count() >= size * 1000) {
    ++unit;
    size *= 1000;
  }
  int decimals = 0;
  for (std::int64_t digit = size; digit > std::max<std::int64_t>(resolution.count(), 1);
       digit /= 10) {
    ++decimals;
  }
  const double value = static_cast<double>(time.count()) / static_cast<double>(size);
  return fmt::format("{:.{}f} {}", value, decimals, names[unit]);
}

}  // namespace

TimeScale::TimeScale(TimeRange range, double left, double right)
    : range_{range.begin, std::max(range.end, range.begin + Duration(1))},
      left_(left),
      right_(std::max(right, left + 1)),
      pixels_per_nanosecond_((right_ - left_) / static_cast<double>(range_.length().count())) {}

Time TimeScale::time_at(double x) const {
  return range_.begin + duration_of(x - left_);
}

Duration TimeScale::duration_of(double pixels) const {
  return Duration(std::llround(pixels / pixels_per_nanosecond_));
}

std::int64_t round_number(std::int64_t least) {
  for (std::int64_t decade = 1;; decade *= 10) {
    for (const int multiple : {1, 2, 5}) {
      if (decade * multiple >= least) {
        return decade * multiple;
      }
    }
  }
}

Ruler ruler_for(const TimeScale& scale) {
  const TimeRange range = scale.range();
  const Duration step(round_number(scale.duration_of(tick_distance).count()));
  Ruler ruler;
  Time origin{};
  if (range.end / step > most_steps_from_zero) {
    Duration coarse{1};
    while (coarse < range.length()) {
      coarse *= 10;
    }
    origin = range.begin / coarse * coarse;
    ruler.origin = format_time(origin, coarse);
  }
  const Time first = (std::max(range.begin, Time::zero()) + step - Duration(1)) / step * step;
  for (Time time = first; time <= range.end; time += step) {
    const std::string label = format_in_unit(time - origin, step, range.end - origin);
    ruler.ticks.push_back({time, ruler.origin.empty() ? label : "+" + label});
  }
  return ruler;
}

std::string format_time(Time time, Duration resolution) {
  return format_in_unit(time, resolution, time);
}

TimeRange confined(TimeRange range, TimeRange bounds) {
  const Duration longest = std::max(bounds.length(), shortest_view);
  const Duration length = std::clamp(range.length(), shortest_view, longest);
  const Time begin = std::clamp(range.begin, bounds.begin, bounds.begin + longest - length);
  return {begin, begin + length};
}

TimeRange zoomed(TimeRange range, Time pivot, double factor) {
  const double least = model::in_seconds(shortest_view) / model::in_seconds(range.length());
  factor = std::max(factor, std::min(least, 1.0));
  return {pivot - scaled(pivot - range.begin, factor), pivot + scaled(range.end - pivot, factor)};
}

TimeRange padded(TimeRange range, double fraction) {
  const Duration margin = std::max(scaled(range.length(), fraction), shortest_view / 2);
  return {range.begin - margin, range.end + margin};
}

}  // namespace landfall::scene
