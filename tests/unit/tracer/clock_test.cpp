#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "formats/journal/layout/clock_map.hpp"
#include "formats/journal/system/file.hpp"

namespace landfall::formats::journal {
namespace {

constexpr std::int64_t second = 1'000'000'000;
constexpr std::int64_t epoch = 1'800'000'000 * second;

/// A host as it is at the true time `ns`. Its counter's rate wanders with the temperature.
struct Host {
  double tick_drift = 0;
  std::int64_t wall_offset = 0;
  double wall_drift = 0;  ///< Zero where NTP steers the wall clock.

  Tick tick(std::int64_t ns) const {
    const auto time = static_cast<double>(ns);
    return static_cast<Tick>(1e12 + 2.6 * time * (1 + tick_drift * (1 + time / 1e13)));
  }

  HostClock clock(std::int64_t length) const {
    HostClock clock;
    for (std::int64_t ns = 0; ns <= length; ns += second) {
      const std::int64_t own = ns + std::llround(static_cast<double>(ns) * wall_drift);
      clock.pairs.push_back({tick(ns), epoch + wall_offset + own, own});
    }
    return clock;
  }
};

/// The worst error of a host that is aligned at the end of the run, and the error that it states.
std::pair<std::int64_t, std::int64_t> errors_after_alignment(const Host& host, std::int64_t there,
                                                             std::int64_t back) {
  constexpr std::int64_t length = 100 * second;
  HostClock clock = host.clock(length);
  ClockMap local(clock);
  const auto read = [&](std::int64_t ns) {
    return static_cast<std::int64_t>(local(host.tick(ns)));
  };
  const RoundTrip slow{read(length - second), epoch + length - second + 9 * there, read(length)};
  const RoundTrip quick{read(length), epoch + length + there, read(length + there + back)};
  align(clock, {slow, quick}, 0);

  ClockMap common(clock);
  std::int64_t worst = 0;
  for (std::int64_t ns = 0; ns <= length; ns += second / 3) {
    worst =
        std::max(worst, std::abs(static_cast<std::int64_t>(common(host.tick(ns))) - (epoch + ns)));
  }
  return {worst, static_cast<std::int64_t>(clock.error_ns + drift_allowance_ns(clock))};
}

RC_GTEST_PROP(Clock, OffsetAndDriftLeaveLessErrorThanAMessageTakes, ()) {
  const Host host{.tick_drift = *rc::gen::inRange(-200, 200) * 1e-6,
                  .wall_offset = *rc::gen::inRange(-5000, 5000) * 1'000'000L};
  const std::int64_t there = *rc::gen::inRange(2000, 3000);
  const std::int64_t back = *rc::gen::inRange(2000, 3000);
  const auto [worst, stated] = errors_after_alignment(host, there, back);
  RC_ASSERT(worst < std::min(there, back));
  RC_ASSERT(worst <= stated);
}

RC_GTEST_PROP(Clock, TheStatedErrorCoversAWallClockThatNothingSteers, ()) {
  const Host host{.wall_offset = second, .wall_drift = *rc::gen::inRange(-90, 90) * 1e-6};
  const auto [worst, stated] = errors_after_alignment(host, 2000, 2000);
  RC_ASSERT(worst <= stated);
}

TEST(Clock, AWallClockThatIsSetBackDoesNotBendTime) {
  const Host host;
  HostClock clock = host.clock(4 * second);
  clock.pairs[3].wall_ns -= 3600 * second;
  clock.pairs[4].wall_ns -= 3600 * second;
  ClockMap map(clock);
  EXPECT_EQ(map(host.tick(5 * second)) - map(host.tick(0)), 5 * second);
}

TEST(Clock, NeedsTwoReadings) {
  EXPECT_THROW(ClockMap(Host().clock(0)), Error);
}

}  // namespace
}  // namespace landfall::formats::journal
