#include "scene/index/code_tree.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "analysis/code/stretch_callers.hpp"
#include "analysis/code/telling_frames.hpp"
#include "analysis/parallel.hpp"
#include "analysis/ranges.hpp"
#include "analysis/recent_entries.hpp"
#include "model/function_names.hpp"
#include "shards/sums.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// Deeper levels are left out while they hold no more than one part in this many of the time.
constexpr int time_below_the_levels = 100;
/// More would fill a window with one rank.
constexpr std::size_t most_levels = 16;
constexpr std::size_t least_samples_for_usual = 10;

std::uint64_t key_of(PathId from, PathId to) {
  return std::uint64_t{from.index()} << 32U | to.index();
}

PathId from_of(std::uint64_t key) {
  return PathId(key >> 32U);
}

PathId to_of(std::uint64_t key) {
  return PathId(key);
}

/// One function under one chain of callers, before any are joined.
struct Invocation {
  CodeId parent;
  FunctionId function;
  std::size_t callees = 0;
  bool is_innermost = false;  ///< Some call or gap has it as its innermost function.
};

}  // namespace

CodeTree::CodeTree(const Trace& trace, const Progress& progress) : definitions_(trace.definitions) {
  name_functions();
  gather_stretches(trace, progress);
  build_nodes();
  count_levels(trace);
}

void CodeTree::name_functions() {
  for (int activity = 0; activity <= static_cast<int>(Sample::Activity::tracer); ++activity) {
    names_.push_back('(' + std::string(phrase_for(static_cast<Sample::Activity>(activity))) + ')');
  }
  std::unordered_map<std::string, FunctionId> known;
  for (const Site& site : definitions_.sites) {
    const auto [entry, is_new] = known.try_emplace(code_name(site), names_.size());
    if (is_new) {
      names_.push_back(entry->first);
    }
    of_sites_.push_back(entry->second);
  }
}

void CodeTree::gather_stretches(const Trace& trace, const Progress& progress) {
  std::mutex mutex;
  analysis::for_each_rank(trace, progress, "Indexing the code", [&](Rank rank) {
    const Process& process = trace.ranks[rank];
    const Calls& calls = process.calls;
    const auto on_record = [&](TimeRange range) {
      range = analysis::clipped(range, trace.loaded);
      return range.length() - analysis::time_within(process.recording_off, range);
    };
    Stretches own;
    analysis::RecentEntries recent(own);
    for (const Thread& thread : process.threads) {
      auto sample = thread.samples.begin();
      for (const CallId id : thread.calls) {
        const bool follows = id != thread.calls.first;
        Stretch& stretch =
            recent[key_of(follows ? calls.path[id.previous()] : PathId(), calls.path[id])];
        stretch.time +=
            follows ? on_record({calls.leave[id.previous()], calls.enter[id]}) : Duration::zero();
        // A hang would outweigh all that came before it.
        if (!thread.ends_inside_call || id.next() != thread.calls.last) {
          stretch.in_next_call += on_record(calls.range(id));
        }
        for (; sample != thread.samples.end() && sample->time < calls.enter[id]; ++sample) {
          if (follows && sample->time >= calls.leave[id.previous()]) {
            ++stretch.samples[function_of(*sample)];
          }
        }
      }
    }
    for (const Fold& fold : calls.folds) {
      own.try_emplace(key_of(calls.path[fold.call], calls.path[fold.call]));
    }
    const std::lock_guard lock(mutex);
    for (const auto& [key, stretch] : own) {
      Stretch& sum = stretches_[key];
      sum.time += stretch.time;
      sum.in_next_call += stretch.in_next_call;
      shards::add_by_key(sum.samples, stretch.samples);
    }
  });

  std::vector<analysis::StretchRow> rows;
  rows.reserve(stretches_.size());
  for (const auto& entry : stretches_) {
    rows.push_back({{.path = from_of(entry.first)}, {.path = to_of(entry.first)}});
  }
  analysis::find_callers(definitions_, rows);
  for (const analysis::StretchRow& row : rows) {
    stretches_[key_of(row.from.path, row.to.path)].callers = row.callers;
  }
}

void CodeTree::build_nodes() {
  std::vector<bool> ends_here(definitions_.paths.size());
  for (const auto& [key, stretch] : stretches_) {
    for (const PathId path : {to_of(key), stretch.callers}) {
      if (path.valid()) {
        ends_here[path.index()] = true;
      }
    }
  }
  // Only these paths and their callers get nodes. All other paths are the frames of samples.
  std::vector<bool> is_used = ends_here;
  for (std::size_t path = is_used.size(); path-- > 0;) {
    if (const PathId parent = definitions_.paths[PathId(path)].parent;
        is_used[path] && parent.valid()) {
      is_used[parent.index()] = true;
    }
  }

  Column<CodeId, Invocation> invocations;
  std::map<std::pair<CodeId, FunctionId>, CodeId> known;
  for (const PathId id : definitions_.paths.ids()) {
    const Path& path = definitions_.paths[id];
    CodeId invocation = of_call(path.parent);
    if (is_used[id.index()] && analysis::is_readable(definitions_.sites[path.site])) {
      const Invocation next{invocation, of_sites_[path.site]};
      const auto [entry, is_new] =
          known.try_emplace({next.parent, next.function}, invocations.size());
      if (is_new) {
        invocations.push_back(next);
      }
      if (is_new && invocation.valid()) {
        ++invocations[invocation].callees;
      }
      invocation = entry->second;
    }
    if (ends_here[id.index()] && invocation.valid()) {
      invocations[invocation].is_innermost = true;
    }
    of_paths_.push_back(invocation);
  }

  Column<CodeId, CodeId> joined;
  for (const Invocation& invocation : invocations) {
    const CodeId parent = invocation.parent.valid() ? joined[invocation.parent] : CodeId();
    const bool joins = parent.valid() && invocations[invocation.parent].callees == 1 &&
                       !invocations[invocation.parent].is_innermost;
    joined.push_back(joins ? parent
                           : nodes_.add({parent, parent.valid() ? nodes_[parent].level + 1 : 0}));
    CodeNode& node = nodes_[joined.back()];
    node.functions.push_back(invocation.function);
    // Joined functions that call only MPI end in wrappers, so the outermost names the node.
    // Otherwise the innermost does, as the work divides there.
    node.main = invocation.callees == 0 ? node.functions.front() : invocation.function;
  }
  for (CodeId& node : of_paths_) {
    node = node.valid() ? joined[node] : CodeId();
  }
}

void CodeTree::count_levels(const Trace& trace) {
  const bool has_samples = trace.run.sample_rate > 0;
  const bool has_callers =
      std::ranges::any_of(definitions_.paths, [](const Path& path) { return path.parent.valid(); });
  if (!has_samples && !has_callers) {
    return;
  }
  std::vector<Duration> by_depth(most_levels + 1);
  Duration all{};
  const auto add = [&](PathId path, std::size_t more, Duration time) {
    const CodeId node = of_call(path);
    by_depth[std::min(most_levels, (node.valid() ? nodes_[node].level + 1 : 0) + more)] += time;
    all += time;
  };
  for (const auto& [key, stretch] : stretches_) {
    add(stretch.callers, has_samples ? 1 : 0, stretch.time);
    add(to_of(key), 0, stretch.in_next_call);
  }
  levels_ = most_levels;
  for (Duration below = by_depth.back(); levels_ > 0 && below <= all / time_below_the_levels;) {
    below += by_depth[--levels_];
  }
}

PathId CodeTree::callers_between(PathId from, PathId to) const {
  const auto found = stretches_.find(key_of(from, to));
  return found == stretches_.end() ? PathId() : found->second.callers;
}

std::pair<FunctionId, double> CodeTree::usual_between(PathId from, PathId to) const {
  const auto found = stretches_.find(key_of(from, to));
  if (found == stretches_.end()) {
    return {};
  }
  std::size_t all = 0;
  std::pair<std::size_t, FunctionId> most;
  for (const auto& [function, count] : found->second.samples) {
    all += count;
    most = std::max(most, {count, function});
  }
  if (all < least_samples_for_usual) {
    return {};
  }
  return {most.second, static_cast<double>(most.first) / static_cast<double>(all)};
}

CodeId CodeTree::ancestor(CodeId node, std::size_t level) const {
  while (node.valid() && nodes_[node].level != level) {
    node = nodes_[node].parent;
  }
  return node;
}

FunctionId CodeTree::function_of(const Sample& sample) const {
  const SiteId site = analysis::sampled_site(definitions_, sample.frame);
  return site.valid() ? of_sites_[site] : FunctionId(static_cast<std::size_t>(sample.activity));
}

std::string CodeTree::phrase_of(FunctionId function) const {
  return function.index() <= static_cast<std::size_t>(Sample::Activity::tracer)
             ? std::string(phrase_for(static_cast<Sample::Activity>(function.index())))
             : "in " + names_[function];
}

std::string CodeTree::name_of(CodeId node) const {
  std::string name;
  for (const FunctionId function : nodes_[node].functions) {
    name += (name.empty() ? "" : " › ") + names_[function];
  }
  return name;
}

}  // namespace landfall::scene
