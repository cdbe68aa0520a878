#include "tracer/sampling/activity.hpp"

#include <algorithm>
#include <optional>

namespace landfall::tracer {
namespace {

using Samples = std::vector<ActivitySample>;

/// A long sleep or system call gets fewer and heavier samples, so that its pause stays short.
constexpr std::int64_t most_made_at_once = 1024;
/// A tick may be early or late by the period divided by this.
constexpr std::int64_t slack_divisor = 8;

std::int64_t scaled(std::int64_t value, std::int64_t part, std::int64_t whole) {
  return static_cast<std::int64_t>(static_cast<double>(value) * static_cast<double>(part) /
                                   static_cast<double>(whole));
}

/// A clock that runs only while the thread is in one state.
class StateClock {
 public:
  explicit StateClock(std::int64_t start) : pieces_{{start, 0, 0}} {}

  void add(std::int64_t begin, std::int64_t end) {
    if (begin < end) {
      pieces_.push_back({begin, total(), end - begin});
    }
  }

  std::int64_t total() const { return pieces_.back().reading + pieces_.back().length; }

  std::int64_t reading_at(std::int64_t time) const {
    const Piece& piece = last_where([time](const Piece& one) { return one.begin <= time; });
    return piece.reading + std::clamp<std::int64_t>(time - piece.begin, 0, piece.length);
  }

  /// Before its start, the clock is taken to have run.
  std::int64_t time_of(std::int64_t reading) const {
    const Piece& piece = last_where([reading](const Piece& one) { return one.reading < reading; });
    return piece.begin + reading - piece.reading;
  }

 private:
  struct Piece {
    std::int64_t begin = 0;
    std::int64_t reading = 0;
    std::int64_t length = 0;
  };

  const Piece& last_where(auto holds) const {
    return *std::prev(std::partition_point(pieces_.begin() + 1, pieces_.end(), holds));
  }

  std::vector<Piece> pieces_;
};

struct StateClocks {
  StateClock running;
  StateClock asleep;
  StateClock waiting;
};

/// `waking` is the share of each sleep in which the thread was awake, and waited for a CPU.
StateClocks clocks_from(std::int64_t start, const Observation& seen, double waking) {
  StateClocks clocks{StateClock(start), StateClock(start), StateClock(start)};
  Observation::Switch last{start};
  const auto advance = [&](Observation::Switch next) {
    next.time = std::clamp(next.time, last.time, std::max(last.time, seen.end));
    if (last.to == Activity::program) {
      clocks.running.add(last.time, next.time);
    } else {
      const double share = last.to == Activity::asleep ? waking : 1;
      const std::int64_t ready =
          next.time - static_cast<std::int64_t>(static_cast<double>(next.time - last.time) * share);
      clocks.asleep.add(last.time, ready);
      clocks.waiting.add(ready, next.time);
    }
    last = next;
  };
  std::ranges::for_each(seen.switches, advance);
  advance({seen.end});
  return clocks;
}

StateClocks clocks_from(std::int64_t start, const Observation& seen) {
  StateClocks clocks = clocks_from(start, seen, 0);
  // No record marks the end of a sleep, but the wait for a CPU after it is in the counter.
  const std::int64_t asleep = clocks.asleep.total();
  const std::int64_t waking = std::min(seen.run_queue_wait - clocks.waiting.total(), asleep);
  if (waking <= 0 || seen.has_lost_switches) {
    return clocks;
  }
  return clocks_from(start, seen, static_cast<double>(waking) / static_cast<double>(asleep));
}

/// For the `count` ticks that follow the reading `last`. `time_of` takes a reading.
void add_ticks(Samples& samples, Activity activity, std::int64_t last, std::int64_t count,
               std::int64_t period, auto time_of) {
  const std::int64_t most_joined = (count + most_made_at_once - 1) / most_made_at_once;
  for (std::int64_t done = 0; done < count; done += most_joined) {
    const std::int64_t joined = std::min(most_joined, count - done);
    samples.push_back(
        {time_of(last + (2 * done + joined + 1) * period / 2), joined * period, activity});
  }
}

void add_ticks(Samples& samples, Activity activity, std::int64_t last, std::int64_t count,
               std::int64_t period, const StateClock& clock) {
  add_ticks(samples, activity, last, count, period,
            [&](std::int64_t reading) { return clock.time_of(reading); });
}

/// Where the switches were overwritten, the counters still give each state's total. That is of use
/// only if no MPI call can have had much of it.
void add_from_counters(Samples& samples, const Observation& seen, std::int64_t until,
                       const StateClocks& rest, std::int64_t period) {
  const std::int64_t length = until - seen.begin;
  if (seen.last_return - seen.begin > length / 10) {
    return;
  }
  const std::int64_t running = std::max<std::int64_t>(seen.cpu_time - rest.running.total(), 0);
  const std::int64_t waiting =
      std::max<std::int64_t>(seen.run_queue_wait - rest.waiting.total(), 0);
  std::int64_t kernel = seen.has_lost_hits ? 0 : running;
  std::int64_t uncertainty = period;
  for (const Observation::Hit& hit : seen.hits) {
    kernel -= hit.time < until ? hit.period : 0;
    uncertainty = std::max(uncertainty, hit.period);
  }
  for (const auto& [activity, total] : {std::pair{Activity::kernel, kernel - uncertainty},
                                        {Activity::without_cpu, waiting},
                                        {Activity::asleep, length - running - waiting}}) {
    add_ticks(samples, activity, -period / 2, total / period, period,
              [&, whole = total](std::int64_t reading) {
                return seen.begin + scaled(length, reading, whole);
              });
  }
}

}  // namespace

std::vector<ActivitySample> ActivityTracker::samples_of(const Observation& seen) {
  const std::int64_t start = !seen.has_lost_switches ? seen.begin
                             : seen.switches.empty() ? seen.end
                                                     : seen.switches.front().time;
  const StateClocks clocks = clocks_from(start, seen);
  Samples samples;
  std::optional<std::int64_t> last_tick = -running_since_tick_;
  // A hypervisor takes the CPU without a switch. The timer then misses ticks too.
  std::int64_t stolen = clocks.running.total() - seen.cpu_time;
  if (seen.has_lost_switches) {
    add_from_counters(samples, seen, start, clocks, period_);
    last_tick.reset();
    stolen = 0;
  }

  const auto add_missed = [&](std::int64_t last, std::int64_t count, std::int64_t period) {
    if (count > 0) {
      const std::int64_t taken = std::clamp<std::int64_t>((stolen + period / 2) / period, 0, count);
      stolen -= taken * period;
      add_ticks(samples, Activity::without_cpu, last, taken, period, clocks.running);
      add_ticks(samples, Activity::kernel, last + taken * period, count - taken, period,
                clocks.running);
    }
  };
  for (const Observation::Hit& hit : seen.hits) {
    samples.push_back({hit.time, hit.period, Activity::program, hit.address});
    if (hit.time >= start || !seen.has_lost_switches) {
      const std::int64_t tick = clocks.running.reading_at(hit.time);
      if (last_tick && !hit.follows_loss) {
        add_missed(*last_tick, (tick - *last_tick + hit.period / slack_divisor) / hit.period - 1,
                   hit.period);
      }
      last_tick = tick;
    }
  }
  const std::int64_t last = last_tick.value_or(0);
  const std::int64_t overdue = (clocks.running.total() - last - period_ / slack_divisor) / period_;
  add_missed(last, overdue, period_);
  running_since_tick_ = clocks.running.total() - last - overdue * period_;

  const auto add_off_cpu = [&](Activity activity, const StateClock& clock, std::int64_t& since) {
    add_ticks(samples, activity, -since, (since + clock.total()) / period_, period_, clock);
    since = (since + clock.total()) % period_;
  };
  add_off_cpu(Activity::asleep, clocks.asleep, asleep_since_tick_);
  add_off_cpu(Activity::without_cpu, clocks.waiting, waiting_since_tick_);
  std::ranges::sort(samples, {}, &ActivitySample::time);
  return samples;
}

}  // namespace landfall::tracer
