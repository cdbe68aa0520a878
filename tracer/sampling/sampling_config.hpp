// Whether this process can be sampled without harm, from which sources, and how often.
#pragma once

#include <cstdint>
#include <random>
#include <string>

namespace landfall::tracer {

/// Why no thread of this process may be sampled, whatever the kernel allows. Null if any may.
const char* obstacle_in_process();

class SamplingConfig {
 public:
  /// Make it before MPI_Init, where the 10 ms that a host's first perf event takes to open go
  /// unnoticed.
  SamplingConfig();

  /// Zero if sampling is off or refused.
  std::uint32_t rate() const { return rate_; }
  std::int64_t period_ns() const { return 1'000'000'000 / rate_; }
  /// Periods vary at random by a quarter each way, so that they cannot alias with the program's
  /// steps.
  std::int64_t longest_period_ns() const { return period_ns() + period_ns() / 4; }
  std::int64_t draw_period_ns(std::minstd_rand& random) const {
    return longest_period_ns() - static_cast<std::int64_t>(random()) % (period_ns() / 2);
  }

  bool has_cpu_timers() const { return has_cpu_timers_; }
  bool has_task_clocks() const { return has_task_clocks_; }
  /// Whether threads that have a timer should do without a task clock for now, because the program
  /// has signal handlers. A task clock can leave its signal pending on a preempted thread. Linux
  /// then gives a process-wide signal to another thread, where the program's handler may not expect
  /// to run.
  bool prefers_timers() const;
  /// Gives the calling thread an empty descriptor table of its own. Returns false if it cannot.
  bool unshare_descriptors() const;

  /// Why there are no samples, and what would change that. Empty unless they are refused.
  const std::string& refusal() const { return refusal_; }
  /// What the user should hear at once, if anything: that a setting of theirs has no effect.
  const std::string& setting_warning() const { return setting_warning_; }

 private:
  /// Returns the refusal.
  std::string find_sources();

  std::uint32_t rate_ = 0;
  bool has_cpu_timers_ = false;
  bool has_task_clocks_ = false;
  bool has_close_range_ = false;
  std::string refusal_;
  std::string setting_warning_;
};

}  // namespace landfall::tracer
