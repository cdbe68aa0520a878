// Makes samples of all of a thread's time from what the kernel tells an ordinary user.
//
// The timer reports only those of its ticks that fall in the program. The switches say when the
// thread ran, and so where the other ticks fell: in the kernel. Time off the CPU gets ticks of the
// same period. All times are nanoseconds on one clock.
#pragma once

#include <cstdint>
#include <vector>

#include "formats/journal/records.hpp"

namespace landfall::tracer {

using formats::journal::Activity;

/// What is known of a thread between two moments at which it was running.
struct Observation {
  struct Hit {
    std::int64_t time = 0;
    std::uintptr_t address = 0;
    std::int64_t period = 0;    ///< Of the timer that it is from.
    bool follows_loss = false;  ///< That timer's earlier hits were overwritten.
  };

  struct Switch {
    std::int64_t time = 0;
    Activity to = Activity::program;  ///< Or asleep, or without_cpu.
  };

  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::int64_t last_return = 0;  ///< The thread's last return from MPI.
  std::vector<Hit> hits;         ///< In order.
  std::vector<Switch> switches;  ///< In order.
  bool has_lost_hits = false;    ///< Even the slowest timer lost hits before the first here.
  bool has_lost_switches = false;
  // By the scheduler's counters.
  std::int64_t cpu_time = 0;
  std::int64_t run_queue_wait = 0;
};

struct ActivitySample {
  std::int64_t time = 0;
  std::int64_t weight = 0;
  Activity activity = Activity::program;
  std::uintptr_t address = 0;  ///< In the program.
};

class ActivityTracker {
 public:
  /// For a thread whose timer has just started.
  explicit ActivityTracker(std::int64_t period = 1)
      : period_(period), asleep_since_tick_(period / 2), waiting_since_tick_(period / 2) {}

  /// In order of time. Each observation must begin where the last one ended.
  std::vector<ActivitySample> samples_of(const Observation& observation);

 private:
  std::int64_t period_;
  // The time in each state that no sample stands for yet.
  std::int64_t running_since_tick_ = 0;
  std::int64_t asleep_since_tick_;
  std::int64_t waiting_since_tick_;
};

}  // namespace landfall::tracer
