// What the samples say of a stretch. One stretch is often shorter than the sampling period, so the
// samples of all stretches between the same two calls are pooled, and apply to each.
#pragma once

#include <functional>
#include <map>

#include "analysis/code/profile.hpp"
#include "analysis/code/stretches.hpp"

namespace landfall::analysis {

/// The functions that run throughout: those that the calls on both sides and all samples have in
/// common. Without samples only the outermost function is known to go on, since any other may
/// return and be called again. The line of the innermost means nothing. Invalid if none is known.
model::PathId callers_throughout(const model::Definitions& definitions, model::PathId from,
                                 model::PathId to, const Profile& profile);

/// Whether both paths begin in the same function.
bool has_same_root(const model::Definitions& definitions, model::PathId one, model::PathId other);

/// How much of a sample counts.
using SampleShare = std::function<double(const model::Sample&)>;

struct SampledShare {
  model::Duration time{};     ///< Of the stretches, as measured.
  model::Duration sampled{};  ///< Without the time that the thread had no CPU.
  model::Duration counted{};

  double share() const;
};

/// For the thread's stretches within `window`.
std::map<StretchEnds, SampledShare> sampled_shares(const model::Trace& trace, model::Rank rank,
                                                   const model::Thread& thread,
                                                   model::TimeRange window,
                                                   const SampleShare& share_of);

}  // namespace landfall::analysis
