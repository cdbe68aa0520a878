// Whether this process may be sampled, how often, and with how much locked memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "tracer/sampling/perf_ring.hpp"

namespace landfall::tracer {

class Sampling {
 public:
  /// Before MPI_Init, which hides a delay: a host's first perf event takes some 10 ms to open.
  Sampling();

  /// Zero if sampling is off or refused.
  std::uint32_t rate() const { return rate_; }
  std::int64_t period_ns() const { return 1'000'000'000 / rate_; }
  /// Why the kernel refuses, and what would change that. Empty unless it does.
  const std::string& refusal() const { return refusal_; }
  /// What the user should hear at once, if anything: that a setting of theirs has no effect.
  const std::string& complaint() const { return complaint_; }
  /// Subtract it from CLOCK_MONOTONIC to get the host's, which perf records have.
  std::int64_t clock_offset_ns() const { return clock_offset_ns_; }

  /// Once a thread has rings of its own.
  void end_trial() { trial_.close(); }

  /// Whether this much more may be locked. If so, it counts until it is given back.
  bool reserve(std::size_t bytes);
  void give_back(std::size_t bytes) { locked_ -= bytes; }
  /// For a thread that found no room.
  std::string explain_shortage() const;

 private:
  std::uint32_t rate_ = 0;
  std::string refusal_;
  std::string complaint_;
  std::int64_t clock_offset_ns_ = 0;
  std::size_t most_locked_;
  std::atomic<std::size_t> locked_ = 0;
  PerfRing trial_;
};

/// The cause, and then what would allow sampling.
std::string explain(PerfRing::Refusal refusal);

}  // namespace landfall::tracer
