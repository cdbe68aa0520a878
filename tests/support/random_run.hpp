// Seeded runs of a correct program that mixes every kind of call, for property tests.
#pragma once

#include <cstdint>
#include <vector>

#include "model/trace.hpp"

namespace landfall::analysis {

struct RandomRun {
  std::uint32_t seed = 0;
  /// The job is killed at this fraction of its length, if that is less than one.
  double killed_at = 1;
  /// Skews clocks, loses ranks and crowds hosts. Causes may then follow their effects.
  bool disturbed = false;
};

/// What the simulation made of one blocking call. Its three durations add up to its length.
struct TrueCall {
  model::Rank rank;
  model::Time entered{};
  model::Duration waiting{};  ///< Until the last rank that it needed had come.
  model::Duration moving{};
  model::Duration in_window{};  ///< All of a one-sided call, whose peers the trace does not show.
};

model::Trace trace_of(const RandomRun& run);
/// A wrong program, whose ranks each end in any call or none, with any peers and tags.
model::Trace hung_job(std::uint32_t seed);
/// A loop of collectives on two communicators, of which some are far too slow.
model::Trace slow_collectives(std::uint32_t seed);
/// Of the undisturbed, finished run: the blocking calls during which no request was in flight.
std::vector<TrueCall> truth_of(std::uint32_t seed);

}  // namespace landfall::analysis
