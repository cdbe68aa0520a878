#include "formats/journal/layout/clock_map.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "formats/journal/system/file.hpp"

namespace landfall::formats::journal {
namespace {

/// NTP steers a clock by 0.05% at most. One that gains or loses far more than that was set.
constexpr double largest_steering = 0.02;
/// Two ordinary quartz clocks without NTP drift apart by less than this share.
constexpr double largest_free_drift = 1e-4;

bool is_plausible(const ClockPair& pair) {
  constexpr std::int64_t limit = std::int64_t{1} << 62;
  return pair.wall_ns > 0 && pair.wall_ns < limit && pair.monotonic_ns >= 0 &&
         pair.monotonic_ns < limit;
}

std::uint64_t elapsed_ns(const ClockPair& from, const ClockPair& to) {
  const std::int64_t wall = to.wall_ns - from.wall_ns;
  const std::int64_t steady = to.monotonic_ns - from.monotonic_ns;
  const bool was_set =
      std::abs(static_cast<double>(wall) / static_cast<double>(steady) - 1) > largest_steering;
  return static_cast<std::uint64_t>(was_set ? steady : wall);
}

}  // namespace

ClockMap::ClockMap(const HostClock& clock) {
  std::vector<ClockPair> pairs;
  for (const ClockPair& pair : clock.pairs) {
    if (is_plausible(pair) && (pairs.empty() || (pair.tick > pairs.back().tick &&
                                                 pair.monotonic_ns > pairs.back().monotonic_ns))) {
      pairs.push_back(pair);
    }
  }
  if (pairs.size() < 2) {
    throw Error("its clock readings are missing");
  }

  const auto first_ns = static_cast<std::uint64_t>(pairs.front().wall_ns) +
                        static_cast<std::uint64_t>(clock.offset_ns);
  std::uint64_t ns = first_ns;
  for (std::size_t index = 1; index < pairs.size(); ++index) {
    const Tick from = pairs[index - 1].tick;
    const Tick until = pairs[index].tick;
    const std::uint64_t elapsed = elapsed_ns(pairs[index - 1], pairs[index]);
    segments_.push_back(
        {from, until, from, ns, static_cast<double>(elapsed) / static_cast<double>(until - from)});
    ns += elapsed;
  }

  // Outside the pairs, the rate of the whole run is the best there is.
  const Tick first = pairs.front().tick;
  const Tick last = pairs.back().tick;
  const double rate = static_cast<double>(ns - first_ns) / static_cast<double>(last - first);
  segments_.insert(segments_.begin(), {0, first, first, first_ns, rate});
  segments_.push_back({last, std::numeric_limits<Tick>::max(), last, ns, rate});
}

void ClockMap::seek(Tick tick) {
  current_ =
      *std::partition_point(segments_.begin(), segments_.end() - 1,
                            [tick](const Segment& segment) { return segment.until <= tick; });
}

Tick ClockMap::last_tick_at(std::uint64_t ns) {
  Tick tick = 0;
  for (Tick step = Tick{1} << 61; step > 0; step /= 2) {
    tick += (*this)(tick + step) <= ns ? step : 0;
  }
  return tick;
}

void align(HostClock& clock, const std::vector<RoundTrip>& trips, std::uint64_t partner_error_ns) {
  const auto length = [](const RoundTrip& trip) { return trip.received_ns - trip.sent_ns; };
  const RoundTrip& best = *std::min_element(
      trips.begin(), trips.end(),
      [&](const RoundTrip& one, const RoundTrip& other) { return length(one) < length(other); });
  const std::int64_t half = (length(best) + 1) / 2;
  clock.offset_ns = best.answer_ns - (best.sent_ns + half);
  clock.error_ns = partner_error_ns + static_cast<std::uint64_t>(half);
}

std::uint64_t drift_allowance_ns(const HostClock& clock) {
  // Wall clocks that end only this far apart were kept about as close all along, by NTP.
  const auto steered = static_cast<std::uint64_t>(std::abs(clock.offset_ns));
  const auto run_ns =
      static_cast<double>(clock.pairs.back().monotonic_ns - clock.pairs.front().monotonic_ns);
  return std::min(steered, static_cast<std::uint64_t>(run_ns * largest_free_drift));
}

}  // namespace landfall::formats::journal
