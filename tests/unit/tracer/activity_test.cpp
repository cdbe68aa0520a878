#include "tracer/sampling/activity.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace landfall::tracer {
namespace {

constexpr std::int64_t period = 1000;

using Totals = std::map<Activity, std::int64_t>;

/// Simulates the kernel. It knows what the thread does at each moment, but reports only what an
/// unprivileged process gets: context switches, counters, and the ticks that fall in user code.
class Kernel {
 public:
  void pass(Activity activity, std::int64_t length) {
    const bool runs = activity == Activity::program || activity == Activity::kernel;
    if (!runs) {
      seen.switches.push_back({now_, activity});
      seen.switches.push_back({now_ + length, Activity::program});
      seen.run_queue_wait += activity == Activity::without_cpu ? length : 0;
    } else {
      for (std::int64_t at = period - ran_ % period; at <= length; at += period) {
        if (activity == Activity::program) {
          seen.hits.push_back({now_ + at, 0x1234, period});
        }
        ticks.emplace(now_ + at, activity);
      }
      ran_ += length;
      seen.cpu_time += length;
    }
    totals[activity] += length;
    now_ += length;
    ends_.emplace(now_, activity);
  }

  std::vector<ActivitySample> drain() {
    seen.end = now_;
    return tracker_.samples_of(std::exchange(seen, {.begin = now_, .last_return = now_}));
  }

  Activity activity_at(std::int64_t time) const { return ends_.lower_bound(time)->second; }

  Observation seen;
  Totals totals;
  std::map<std::int64_t, Activity> ticks;

 private:
  ActivityTracker tracker_{period};
  std::int64_t now_ = 0;
  std::int64_t ran_ = 0;
  std::map<std::int64_t, Activity> ends_;
};

Totals sum_of(const std::vector<ActivitySample>& samples) {
  Totals totals;
  for (const ActivitySample& sample : samples) {
    totals[sample.activity] += sample.weight;
  }
  return totals;
}

TEST(Activity, EverySampleSaysWhatTheThreadDidAtItsTimeAndNoTimeIsLost) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    Kernel kernel;
    std::vector<ActivitySample> samples;
    for (int drain = 0; drain < 20; ++drain) {
      for (auto count = random() % 12; count > 0; --count) {
        kernel.pass(static_cast<Activity>(random() % 4),
                    static_cast<std::int64_t>(1 + random() % (random() % 2 == 0 ? 300 : 5000)));
      }
      kernel.pass(Activity::program, period / 4);
      for (const ActivitySample& sample : kernel.drain()) {
        ASSERT_EQ(sample.activity, kernel.activity_at(sample.time)) << "seed " << seed;
        samples.push_back(sample);
      }
    }
    Totals found = sum_of(samples);
    Totals ticked;
    for (const auto& [time, activity] : kernel.ticks) {
      ticked[activity] += period;
    }
    for (const Activity running : {Activity::program, Activity::kernel}) {
      EXPECT_EQ(found[running], ticked[running]) << "seed " << seed;
    }
    for (const Activity off : {Activity::asleep, Activity::without_cpu}) {
      EXPECT_LE(std::abs(found[off] - kernel.totals[off]), period / 2) << "seed " << seed;
    }
  }
}

TEST(Activity, ALongSleepTakesFewSamplesAndKeepsItsLength) {
  Kernel kernel;
  kernel.pass(Activity::asleep, 1'000'003 * period);
  const std::vector<ActivitySample> samples = kernel.drain();
  EXPECT_LE(samples.size(), 1024U);
  EXPECT_EQ(sum_of(samples), kernel.totals);
}

TEST(Activity, TheWaitForACpuAfterASleepIsNoSleep) {
  Kernel kernel;
  kernel.pass(Activity::asleep, 40 * period);
  kernel.seen.run_queue_wait = 10 * period;
  const std::vector<ActivitySample> samples = kernel.drain();
  EXPECT_EQ(sum_of(samples),
            (Totals{{Activity::asleep, 30 * period}, {Activity::without_cpu, 10 * period}}));
  EXPECT_EQ(samples.back().activity, Activity::without_cpu);
}

TEST(Activity, TimeThatAHypervisorTookIsNotTheKernels) {
  Kernel kernel;
  kernel.pass(Activity::program, 5 * period);
  kernel.pass(Activity::kernel, 20 * period);
  kernel.pass(Activity::program, 5 * period);
  kernel.seen.cpu_time -= 20 * period;
  EXPECT_EQ(sum_of(kernel.drain()),
            (Totals{{Activity::program, 10 * period}, {Activity::without_cpu, 20 * period}}));
}

TEST(Activity, OverwrittenHitsAreNotTheKernels) {
  Kernel kernel;
  kernel.pass(Activity::program, 100 * period);
  kernel.seen.hits.erase(kernel.seen.hits.begin(), kernel.seen.hits.end() - 10);
  kernel.seen.hits.front().follows_loss = true;
  kernel.seen.has_lost_hits = true;
  EXPECT_EQ(sum_of(kernel.drain()), (Totals{{Activity::program, 10 * period}}));
}

Kernel after_losing_switches() {
  Kernel kernel;
  for (int round = 0; round < 100; ++round) {
    kernel.pass(Activity::program, 2 * period);
    kernel.pass(Activity::asleep, 3 * period);
    kernel.pass(Activity::kernel, period);
    kernel.pass(Activity::without_cpu, period);
  }
  kernel.seen.switches.erase(kernel.seen.switches.begin(), kernel.seen.switches.end() - 40);
  kernel.seen.has_lost_switches = true;
  return kernel;
}

TEST(Activity, CountersStandInForOverwrittenSwitches) {
  Kernel kernel = after_losing_switches();
  Totals found = sum_of(kernel.drain());
  for (const auto& [activity, time] : kernel.totals) {
    EXPECT_LE(std::abs(found[activity] - time), 2 * period) << static_cast<int>(activity);
  }
}

TEST(Activity, CountersSayNothingWhereAnMpiCallMayHaveHadTheTime) {
  Kernel kernel = after_losing_switches();
  const std::int64_t known_from = kernel.seen.switches.front().time;
  kernel.seen.last_return = known_from / 2;
  for (const ActivitySample& sample : kernel.drain()) {
    EXPECT_TRUE(sample.activity == Activity::program || sample.time >= known_from);
  }
}

}  // namespace
}  // namespace landfall::tracer
