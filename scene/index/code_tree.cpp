#include "scene/index/code_tree.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "analysis/code/stretch_samples.hpp"
#include "analysis/code/telling_frames.hpp"
#include "analysis/parallel.hpp"
#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"
#include "analysis/recent_entries.hpp"
#include "model/function_names.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// The deepest levels are left out as long as they together hold at most 1% of the time.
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

void add_use(CodeUse& all, const CodeUse& more) {
  all.sampled.insert(more.sampled.begin(), more.sampled.end());
  for (const auto& [key, stretch] : more.stretches) {
    CodeUse::Stretch& sum = all.stretches[key];
    sum.time += stretch.time;
    sum.in_next_call += stretch.in_next_call;
    sum.samples += stretch.samples;
    sum.profile += stretch.profile;
  }
}

}  // namespace

CodeUse find_code_use(const Trace& trace, const Progress& progress,
                      const shards::Exchange& exchange) {
  CodeUse all;
  std::mutex mutex;
  analysis::for_each_rank(trace, progress, "Indexing the code", [&](Rank rank) {
    const Process& process = trace.ranks[rank];
    const Calls& calls = process.calls;
    const auto on_record = [&](TimeRange range) {
      range = analysis::clipped(range, trace.loaded);
      return range.length() - analysis::time_within(process.recording_off, range);
    };
    CodeUse own;
    analysis::RecentEntries recent(own.stretches);
    for (const Thread& thread : process.threads) {
      auto sample = thread.samples.begin();
      for (const CallId id : thread.calls) {
        const bool follows = id != thread.calls.first;
        CodeUse::Stretch& stretch =
            recent[key_of(follows ? calls.path[id.previous()] : PathId(), calls.path[id])];
        stretch.time +=
            follows ? on_record({calls.leave[id.previous()], calls.enter[id]}) : Duration::zero();
        // A call that never returned is left out, since a hang would outweigh all that came before
        // it.
        if (!thread.ends_inside_call || id.next() != thread.calls.last) {
          stretch.in_next_call += on_record(calls.range(id));
        }
        for (; sample != thread.samples.end() && sample->time < calls.enter[id]; ++sample) {
          if (follows && sample->time >= calls.leave[id.previous()]) {
            ++stretch.samples;
            stretch.profile.add({&*sample, 1});
          }
        }
      }
    }
    for (const Fold& fold : calls.folds) {
      own.stretches[key_of(calls.path[fold.call], calls.path[fold.call])].profile +=
          analysis::profile_of(process.threads[process.thread_of(fold.call)],
                               calls.range(fold.call));
    }
    for (const Thread& thread : process.threads) {
      for (const Sample& sample : thread.samples) {
        own.sampled.emplace(sample.activity, sample.frame);
      }
    }
    const std::lock_guard lock(mutex);
    add_use(all, own);
  });
  all = exchange.reduce(std::move(all), add_use);
  for (auto& [key, stretch] : all.stretches) {
    stretch.callers =
        analysis::callers_throughout(trace.definitions, from_of(key), to_of(key), stretch.profile);
  }
  return all;
}

CodeTree::CodeTree(const Trace& trace, const CodeUse& use)
    : definitions_(trace.definitions), stretches_(use.stretches) {
  for (const analysis::Profile::State& state : use.sampled) {
    of_samples_.try_emplace(state);
  }
  name_functions();
  build_nodes();
  count_levels(trace);
}

void CodeTree::name_functions() {
  for (std::size_t activity = 0; activity < Sample::activities; ++activity) {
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

std::pair<PathId, FunctionId> CodeTree::bars_of(analysis::Profile::State state) const {
  const auto [activity, stack] = state;
  const PathId charged = analysis::charged_frame(definitions_, stack);
  if (activity != Sample::Activity::program || !stack.valid()) {
    return {charged, FunctionId(static_cast<std::size_t>(activity))};
  }
  // A frame without a symbol has no bar among the callers.
  const PathId below = analysis::is_readable(definitions_.innermost(charged))
                           ? analysis::library_frame(definitions_, stack)
                           : charged;
  return {charged, below.valid() ? of_sites_[definitions_.paths[below].site] : FunctionId()};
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
  for (const auto& entry : of_samples_) {
    if (const PathId path = bars_of(entry.first).first; path.valid()) {
      ends_here[path.index()] = true;
    }
  }
  // Only these paths and their callers get nodes. All other paths are the insides of libraries.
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
    // A chain of functions that ends in MPI calls ends in wrappers, so its outermost names the
    // node. Any other is named by its innermost, where the work branches.
    node.main = invocation.callees == 0 ? node.functions.front() : invocation.function;
  }
  for (CodeId& node : of_paths_) {
    node = node.valid() ? joined[node] : CodeId();
  }

  std::map<std::pair<CodeId, FunctionId>, CodeId> last_bars;
  for (auto& [state, node] : of_samples_) {
    const auto [path, last] = bars_of(state);
    node = of_call(path);
    if (last.valid()) {
      CodeId& bar = last_bars[{node, last}];
      node = bar =
          bar.valid() ? bar
                      : nodes_.add({node, node.valid() ? nodes_[node].level + 1 : 0, {last}, last});
    }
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
  const auto add = [&](CodeId node, Duration time) {
    by_depth[std::min(most_levels, node.valid() ? nodes_[node].level + 1 : 0)] += time;
    all += time;
  };
  for (const auto& [key, stretch] : stretches_) {
    add(of_call(stretch.callers),
        std::max(stretch.time - stretch.profile.times.total(), Duration()));
    for (const auto& [state, time] : stretch.profile.stacks) {
      add(of_samples_.at(state), time);
    }
    add(of_call(to_of(key)), stretch.in_next_call);
  }
  levels_ = most_levels;
  for (Duration below = by_depth.back(); levels_ > 0 && below <= all / time_below_the_levels;) {
    below += by_depth[--levels_];
  }
  levels_ = std::max<std::size_t>(levels_, of_samples_.empty() ? 0 : 1);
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
  const CodeUse::Stretch& stretch = found->second;
  std::map<FunctionId, Duration> times;
  std::pair<Duration, FunctionId> most;
  for (const auto& [state, time] : stretch.profile.stacks) {
    const FunctionId function = function_of(state);
    most = std::max(most, {times[function] += time, function});
  }
  if (stretch.samples < least_samples_for_usual) {
    return {};
  }
  return {most.second, analysis::share(most.first, stretch.profile.times.total())};
}

CodeId CodeTree::of_sample(const Sample& sample) const {
  return of_samples_.at({sample.activity, sample.frame});
}

CodeId CodeTree::ancestor(CodeId node, std::size_t level) const {
  while (node.valid() && nodes_[node].level != level) {
    node = nodes_[node].parent;
  }
  return node;
}

FunctionId CodeTree::function_of(analysis::Profile::State state) const {
  const auto [activity, stack] = state;
  return stack.valid() && Sample{.activity = activity}.is_at_work()
             ? of_sites_[definitions_.paths[analysis::charged_frame(definitions_, stack)].site]
             : FunctionId(static_cast<std::size_t>(activity));
}

std::string CodeTree::phrase_of(FunctionId function) const {
  return function.index() < Sample::activities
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
