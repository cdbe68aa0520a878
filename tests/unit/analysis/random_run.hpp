// Seeded runs of a correct program that mixes every kind of call, for property tests.
#pragma once

#include <cstdint>

#include "model/trace.hpp"

namespace landfall::analysis {

struct RandomRun {
  std::uint32_t seed = 0;
  /// The job is killed at this fraction of its length, if that is less than one.
  double killed_at = 1;
  /// Skews clocks, loses ranks and crowds hosts. Causes may then follow their effects.
  bool disturbed = false;
};

model::Trace trace_of(const RandomRun& run);

}  // namespace landfall::analysis
