// What the interrupt generators of another tool's archive say of the time that a sample stands for.
#pragma once

#include <cstdint>
#include <string>

#include "formats/otf2/read/definitions/global_definitions.hpp"
#include "model/time.hpp"

namespace landfall::formats::otf2 {

/// At most one member is set. Neither is for events that do not follow time, such as cache misses.
struct SampleInterval {
  model::Duration time{};
  double cycles = 0;

  bool follows_time() const { return time > model::Duration::zero() || cycles > 0; }
};

/// By OTF2_InterruptGeneratorRef.
RefMap<SampleInterval> sample_intervals(const GlobalDefinitions& all);

/// For model::Run::sampling_refusal. Empty unless there are generators, and none follows time.
std::string why_samples_are_unused(const GlobalDefinitions& all);

}  // namespace landfall::formats::otf2
