#include "analysis/hangs/whereabouts.hpp"

#include <algorithm>
#include <vector>

#include "analysis/code/profile.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

bool has_function_of(const Definitions& definitions, PathId stack, PathId frame) {
  while (stack.valid() && !is_same_function(definitions, definitions.paths[stack].site,
                                            definitions.paths[frame].site)) {
    stack = definitions.paths[stack].parent;
  }
  return stack.valid();
}

/// The time of the oldest sample from which on `holds` is true of all.
template <class Holds>
Time since_when(const std::vector<Sample>& samples, Holds holds) {
  const auto last_other = std::find_if_not(samples.rbegin(), samples.rend(), holds);
  return last_other.base() != samples.end() ? last_other.base()->time : samples.back().time;
}

}  // namespace

std::optional<Whereabouts> find_whereabouts(const Definitions& definitions,
                                            std::span<const Sample> all) {
  std::vector<Sample> samples;
  std::ranges::copy_if(all, std::back_inserter(samples), [](const Sample& sample) {
    return sample.activity != Sample::Activity::tracer &&
           (sample.frame.valid() || sample.is_asleep);
  });
  if (samples.empty()) {
    return std::nullopt;
  }
  const Sample newest = samples.back();
  Whereabouts found{newest.time, newest.frame, newest.activity};
  if (newest.is_asleep) {
    found.asleep_since = since_when(samples, [&](const Sample& sample) {
      return sample.is_asleep && sample.frame == newest.frame;
    });
  }
  for (PathId frame = charged_frame(definitions, newest.frame); frame.valid();
       frame = charged_frame(definitions, definitions.paths[frame].parent)) {
    // A stack that is cut or missing says nothing of its outer frames.
    const Duration time = newest.time - since_when(samples, [&](const Sample& sample) {
                            return !sample.frame.valid() || definitions.is_cut(sample.frame) ||
                                   has_function_of(definitions, sample.frame, frame);
                          });
    if (time > Duration::zero() && 2 * time >= newest.time - samples.front().time) {
      found.under = frame;
      found.under_it = time;
      break;
    }
  }
  return found;
}

}  // namespace landfall::analysis
