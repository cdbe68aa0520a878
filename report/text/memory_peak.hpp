// A run's peak memory, in words and as a difference between two runs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "analysis/compare/comparison.hpp"

namespace landfall::report {

/// The peak of the rank that used most memory.
struct MemoryPeak {
  std::uint64_t bytes = 0;
  model::Rank rank;
  bool is_lower_bound = false;  ///< Some rank's record ends early, so it may have had more.
};

/// Nothing if the trace records no rank's peak.
std::optional<MemoryPeak> memory_peak(const model::Trace& trace);

/// "1.2 GB on rank 3", "at least 1.2 GB on rank 3"
std::string describe_peak(const MemoryPeak& peak);

/// Nothing unless both runs have a peak, and those differ by more than those of repeated runs do.
std::optional<analysis::Difference> changed_peak(const model::Trace& a, const model::Trace& b);

}  // namespace landfall::report
