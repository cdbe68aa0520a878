#include "tracer/sampling/sampler.hpp"

#include <algorithm>

#include "tracer/clock.hpp"

namespace landfall::tracer {
namespace {

namespace journal = formats::journal;

/// Each timer's period is this many times the previous one's. The slower timers add 3% to the cost.
constexpr std::int64_t slowdown = 32;
/// The sizes to try for the fastest timer's ring; the other rings are half as large. With the first
/// size the timers hold 2,730, 1,365 and 1,365 samples: four hours at the default rate.
constexpr std::array<std::size_t, 3> ring_sizes{64 << 10, 16 << 10, 4 << 10};
/// Even the highest rate gives fewer stretches between two calls of `take`.
constexpr std::size_t most_stretches = 128;

}  // namespace

std::string Sampler::attach(const journal::SchedulerReading& reading) {
  if (sampling_.rate() == 0) {
    return {};
  }
  stretches_.reserve(most_stretches);
  std::string refusal;
  for (const std::size_t bytes : std::span(ring_sizes).subspan(is_first_ ? 0 : 1)) {
    const std::size_t locked =
        PerfRing::locked_bytes(bytes) + timers_.size() * PerfRing::locked_bytes(bytes / 2);
    if (!sampling_.reserve(locked)) {
      refusal = sampling_.explain_shortage();
      continue;
    }
    locked_bytes_ = locked;
    try {
      open(bytes);
      reading_ = reading;
      return {};
    } catch (const PerfRing::Refusal& cause) {
      refusal = explain(cause);
      close();
    }
  }
  return refusal;
}

void Sampler::open(std::size_t fastest_ring_bytes) {
  std::int64_t period = sampling_.period_ns();
  tracker_ = ActivityTracker(period);
  switches_.open_switches(fastest_ring_bytes / 2);
  taken_at_ = read_clocks();
  for (PerfRing& timer : timers_) {
    timer.open_timer(period, fastest_ring_bytes / (&timer == timers_.data() ? 1 : 2));
    period *= slowdown;
  }
}

void Sampler::close() {
  switches_.close();
  for (PerfRing& timer : timers_) {
    timer.close();
  }
  noted_head_ = 0;
  stretches_.clear();
  sampling_.give_back(std::exchange(locked_bytes_, 0));
}

void Sampler::note_stretch(Tick begin, Tick end) {
  noted_head_ = timers_.front().head();
  if (stretches_.size() < most_stretches) {
    stretches_.push_back({begin, end});
  }
}

journal::ClockPair Sampler::read_clocks() const {
  journal::ClockPair pair = read_clock_pair();
  pair.monotonic_ns -= sampling_.clock_offset_ns();
  return pair;
}

void Sampler::take_hits(Observation& seen) {
  std::vector<PerfRing::Record> records;
  std::int64_t period = sampling_.period_ns();
  seen.has_lost_hits = true;
  for (PerfRing& timer : timers_) {
    records.clear();
    const bool is_whole = timer.take(timer.head(), records);
    if (seen.has_lost_hits) {
      for (const PerfRing::Record& record : records) {
        if (seen.hits.empty() || record.time_ns < seen.hits.back().time) {
          seen.hits.push_back({record.time_ns, record.address, period});
        }
      }
      seen.has_lost_hits = !is_whole;
      if (!is_whole && !seen.hits.empty()) {
        seen.hits.back().follows_loss = true;
      }
    }
    period *= slowdown;
  }
  std::ranges::reverse(seen.hits);
}

void Sampler::take_switches(std::uint64_t head, Observation& seen) {
  std::vector<PerfRing::Record> records;
  seen.has_lost_switches = !switches_.take(head, records);
  for (const PerfRing::Record& record : records) {
    const bool is_out = (record.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0;
    const bool is_ready = (record.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
    seen.switches.push_back({record.time_ns, !is_out    ? Activity::program
                                             : is_ready ? Activity::without_cpu
                                                        : Activity::asleep});
  }
  std::ranges::reverse(seen.switches);
}

std::vector<journal::Sample> Sampler::take(const journal::SchedulerReading& reading,
                                           Tick last_return) {
  if (locked_bytes_ == 0) {
    return {};
  }
  // Read the clocks and the ring's head with no switch between them, so that each switch falls into
  // the right observation.
  std::uint64_t switches_head = 0;
  journal::ClockPair moment;
  do {
    switches_head = switches_.head();
    moment = read_clocks();
  } while (switches_head != switches_.head());

  const journal::ClockPair start = std::exchange(taken_at_, moment);
  const journal::SchedulerReading earlier = std::exchange(reading_, reading);
  const double ticks_per_ns =
      static_cast<double>(moment.tick - start.tick) /
      static_cast<double>(std::max<std::int64_t>(moment.monotonic_ns - start.monotonic_ns, 1));
  const Tick before_return = std::max(last_return, start.tick) - start.tick;
  Observation seen{
      .begin = start.monotonic_ns,
      .end = moment.monotonic_ns,
      .last_return = start.monotonic_ns +
                     static_cast<std::int64_t>(static_cast<double>(before_return) / ticks_per_ns),
      .cpu_time = static_cast<std::int64_t>(reading.cpu_ns - earlier.cpu_ns),
      .run_queue_wait = static_cast<std::int64_t>(reading.run_queue_ns - earlier.run_queue_ns)};
  take_hits(seen);
  take_switches(switches_head, seen);
  const std::vector<ActivitySample> found = tracker_.samples_of(seen);

  code_.look_at_modules();
  std::vector<journal::Sample> samples;
  for (const ActivitySample& one : found) {
    const auto ticks = static_cast<double>(one.time - start.monotonic_ns) * ticks_per_ns;
    journal::Sample sample{.activity = one.activity,
                           .time = start.tick + static_cast<Tick>(static_cast<std::int64_t>(ticks)),
                           .weight_ns = static_cast<std::uint64_t>(one.weight)};
    if (one.activity == Activity::program) {
      const auto holds_it = [&](Stretch stretch) {
        return stretch.begin < sample.time && sample.time < stretch.end;
      };
      if (std::ranges::none_of(stretches_, holds_it)) {
        continue;
      }
      code_.identify(sample, one.address);
    }
    if (sample.time <= reading.time) {
      samples.push_back(sample);
    }
  }
  stretches_.clear();
  return samples;
}

}  // namespace landfall::tracer
