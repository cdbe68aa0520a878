#include "analysis/code/stretch_samples.hpp"

#include "analysis/rates.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

PathId cut_to_depth(const Definitions& definitions, PathId path, std::uint32_t depth) {
  while (path.valid() && definitions.paths[path].depth > depth) {
    path = definitions.paths[path].parent;
  }
  return path;
}

/// The longest prefix of `path` whose functions `other` is in too, if need be on another line.
PathId common_functions(const Definitions& definitions, PathId path, PathId other) {
  const PathId common = definitions.common_path(path, other);
  if (!path.valid() || !other.valid()) {
    return common;
  }
  const std::uint32_t depth = common.valid() ? definitions.paths[common].depth + 1 : 1;
  const PathId own = cut_to_depth(definitions, path, depth);
  const PathId theirs = cut_to_depth(definitions, other, depth);
  return own != common && theirs != common &&
                 is_same_function(definitions, definitions.paths[own].site,
                                  definitions.paths[theirs].site)
             ? own
             : common;
}

}  // namespace

bool has_same_root(const Definitions& definitions, PathId one, PathId other) {
  return common_functions(definitions, cut_to_depth(definitions, one, 1), other).valid();
}

PathId callers_throughout(const Definitions& definitions, PathId from, PathId to,
                          const Profile& profile) {
  PathId callers = common_functions(definitions, from, to);
  if (!callers.valid() || definitions.is_cut(callers)) {
    return {};
  }
  bool has_stacks = false;
  for (const auto& entry : profile.stacks) {
    if (const PathId stack = entry.first.second; has_same_root(definitions, callers, stack)) {
      has_stacks = true;
      callers = common_functions(definitions, callers, stack);
    }
  }
  if (has_stacks) {
    return callers;
  }
  // Some traces record only each call's immediate caller, which need not be the outermost function.
  const bool has_depth = definitions.paths[from].depth > 1 || definitions.paths[to].depth > 1 ||
                         definitions.innermost(callers).function == "main";
  return has_depth ? cut_to_depth(definitions, callers, 1) : PathId();
}

double SampledShare::share() const {
  return sampled > Duration::zero() ? analysis::share(counted, sampled) : 0;
}

std::map<StretchEnds, SampledShare> sampled_shares(const Trace& trace, Rank rank,
                                                   const Thread& thread, TimeRange window,
                                                   const SampleShare& share_of) {
  std::map<StretchEnds, SampledShare> shares;
  std::span<const Sample> rest = samples_in(thread, window);
  for_each_stretch(
      trace, rank, thread, window, [&](CallId /*next*/, const StretchEnds& ends, TimeRange range) {
        SampledShare& like = shares[ends];
        like.time += range.length();
        for (; !rest.empty() && rest.front().time < range.end; rest = rest.subspan(1)) {
          const Sample& sample = rest.front();
          if (sample.time >= range.begin && sample.activity != Sample::Activity::without_cpu) {
            like.sampled += sample.weight;
            like.counted += scaled(sample.weight, share_of(sample));
          }
        }
      });
  return shares;
}

}  // namespace landfall::analysis
