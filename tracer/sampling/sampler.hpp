// Samples one thread. The kernel fills rings, and the thread empties them when it calls MPI.
//
// Nothing empties them during a long stretch, so slower timers run beside the first. Where one
// ring has been overwritten, the next stands in with fewer and heavier samples.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "formats/journal/clock_map.hpp"
#include "tracer/sampling/activity.hpp"
#include "tracer/sampling/sampled_code.hpp"
#include "tracer/sampling/sampling.hpp"

namespace landfall::tracer {

class Sampler {
 public:
  using Tick = formats::journal::Tick;

  /// A rank's first thread gets larger rings.
  Sampler(Sampling& sampling, SampledCode& code, bool is_first)
      : sampling_(sampling), code_(code), is_first_(is_first) {}

  /// Begins to sample the calling thread, whose counters stand at `reading`. Returns why it cannot,
  /// or else nothing.
  std::string attach(const formats::journal::SchedulerReading& reading);
  void close();

  /// Whether a sample has come since the last call of note_stretch.
  bool has_news() const { return timers_.front().head() != noted_head_; }
  /// The thread was outside MPI between these times. A sample in no such stretch is dropped.
  void note_stretch(Tick begin, Tick end);

  /// The samples since the last call, in order. Those of Activity::program are left out unless they
  /// lie in a noted stretch.
  std::vector<formats::journal::Sample> take(const formats::journal::SchedulerReading& reading,
                                             Tick last_return);

 private:
  struct Stretch {
    Tick begin = 0;
    Tick end = 0;
  };

  void open(std::size_t fastest_ring_bytes);
  formats::journal::ClockPair read_clocks() const;
  void take_hits(Observation& seen);
  void take_switches(std::uint64_t head, Observation& seen);

  std::uint64_t noted_head_ = 0;
  std::array<PerfRing, 3> timers_;  ///< The fastest first.
  PerfRing switches_;
  Sampling& sampling_;
  SampledCode& code_;
  bool is_first_;
  std::size_t locked_bytes_ = 0;  ///< Zero unless it samples.
  std::vector<Stretch> stretches_;
  ActivityTracker tracker_;
  formats::journal::ClockPair taken_at_;
  formats::journal::SchedulerReading reading_;
};

}  // namespace landfall::tracer
