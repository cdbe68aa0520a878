#include "analysis/code/time_tree.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"

namespace landfall::analysis {
namespace {

using namespace model;
using Kind = TimeNode::Kind;

class TreeBuilder {
 public:
  explicit TreeBuilder(const Definitions& definitions) : definitions_(definitions), tree_(1) {}

  void add_calls(CallSite site, const CallTotals& totals) {
    const auto [caller, line] = descend(TimeNodeId(0), site.path, Kind::function);
    const TimeNodeId id =
        child({.kind = Kind::call, .parent = caller, .called_at = line, .region = site.region});
    tree_[id].calls += totals.count;
    tree_[id].in_mpi += totals.parts;
    if (totals.longest > tree_[id].longest) {
      tree_[id].longest = totals.longest;
      tree_[id].longest_call = totals.longest_call;
    }
  }

  /// Stretches with few samples are pooled under their outermost function. Taken one by one, the
  /// many that are too short for a sample would all stay unexplained.
  void add_stretches(std::span<const StretchRow> stretches, Duration period) {
    std::map<TimeNodeId, StretchRow> by_root;
    for (const StretchRow& stretch : stretches) {
      const TimeNodeId root = root_of(stretch);
      if (period > Duration::zero() && is_negligible(period, stretch.time)) {
        divide(root, stretch);
      } else {
        by_root[root].time += stretch.time;
        by_root[root].profile += stretch.profile;
      }
    }
    for (const auto& [root, sum] : by_root) {
      divide(root, sum);
    }
  }

  void add_workers(const Profile& profile) {
    if (!profile.stacks.empty()) {
      const TimeNodeId workers = child({.kind = Kind::workers, .parent = TimeNodeId(0)});
      for (const auto& [state, time] : profile.stacks) {
        tree_[node_of(workers, state)].outside += time;
      }
    }
  }

  TimeTree finish() && {
    for (TimeNodeId id(tree_.size() - 1); tree_[id].parent.valid(); id = id.previous()) {
      const TimeNode& node = tree_[id];
      TimeNode& parent = tree_[node.parent];
      parent.calls += node.calls;
      parent.in_mpi += node.in_mpi;
      parent.outside += node.outside;
    }
    for (TimeNode& node : tree_) {
      std::ranges::stable_sort(node.children, std::greater(),
                               [this](TimeNodeId id) { return tree_[id].time(); });
    }
    return std::move(tree_);
  }

 private:
  /// A function, and its frame if that has a line.
  using Place = std::pair<TimeNodeId, SiteId>;

  /// The outermost function that runs throughout, if one is known to.
  TimeNodeId root_of(const StretchRow& stretch) {
    TimeNodeId node = descend(TimeNodeId(0), stretch.callers, Kind::function).first;
    while (tree_[node].parent.valid() && tree_[node].parent != TimeNodeId(0)) {
      node = tree_[node].parent;
    }
    return node;
  }

  /// Divides the stretch's measured time among its sampled stacks. Time without a CPU has no stack,
  /// so it is spread over all of them.
  void divide(TimeNodeId root, const StretchRow& stretch) {
    const ActivityTimes& times = stretch.profile.times;
    const Duration sampled = times.total() - times.without_cpu;
    Duration rest = stretch.time;
    for (const auto& [state, time] : stretch.profile.stacks) {
      if (state.first != Sample::Activity::without_cpu) {
        const Duration part = std::min(rest, scaled(stretch.time, share(time, sampled)));
        tree_[node_of(root, state)].outside += part;
        rest -= part;
      }
    }
    tree_[root].outside += rest;
  }

  /// A stack that lacks its outer frames goes under `root`.
  TimeNodeId node_of(TimeNodeId root, Profile::State state) {
    const auto [activity, stack] = state;
    const std::vector<SiteId> frames = definitions_.frames(stack);
    const bool is_whole =
        !frames.empty() && tree_[root].code.site.valid() &&
        key_of_function(definitions_, frames.front()) == key_of(definitions_, tree_[root].code);
    const TimeNodeId node = descend(is_whole ? TimeNodeId(0) : root, stack, Kind::sampled).first;
    if (activity != Sample::Activity::program || !stack.valid()) {
      return child({.kind = Kind::sampled, .parent = node, .code = {activity}});
    }
    // A call path's frame without a symbol is not shown, but its module's samples are.
    const Occupation code = tree_[node].code;
    return tree_[node].kind == Kind::function && definitions_.sites[code.site].function.empty()
               ? child({.kind = Kind::sampled, .parent = node, .code = code})
               : node;
  }

  /// The innermost function of `path`. Nodes that are new get the kind `kind`.
  Place descend(TimeNodeId root, PathId path, Kind kind) {
    if (!path.valid()) {
      return {root, SiteId()};
    }
    if (const auto known = by_path_.find({root, path}); known != by_path_.end()) {
      return known->second;
    }
    Place place = descend(root, definitions_.paths[path].parent, kind);
    const SiteId id = definitions_.paths[path].site;
    const Site& site = definitions_.sites[id];
    const Occupation outer = tree_[place.first].code;
    // Frames without a symbol cannot be told apart.
    const bool repeats = site.function.empty() && outer.site.valid() &&
                         key_of(definitions_, outer) == key_of_function(definitions_, id);
    const bool is_left_out = site.kind == SiteKind::binding || site.kind == SiteKind::cut ||
                             (kind == Kind::sampled && site.code == CodeKind::openmp &&
                              tree_[root].kind == Kind::workers);
    if (!repeats && !is_left_out) {
      place = {child({.kind = kind,
                      .parent = place.first,
                      .called_at = place.second,
                      .code = {.site = id}}),
               site.file.empty() ? SiteId() : id};
    }
    return by_path_[{root, path}] = place;
  }

  TimeNodeId child(TimeNode node) {
    const std::uint32_t line = node.called_at.valid() ? definitions_.sites[node.called_at].line : 0;
    const auto [entry, is_new] =
        by_key_.try_emplace({node.parent, node.kind == Kind::sampled ? Kind::function : node.kind,
                             line, node.region, key_of(definitions_, node.code)},
                            TimeNodeId(tree_.size()));
    if (is_new) {
      tree_[node.parent].children.push_back(entry->second);
      tree_.push_back(std::move(node));
    }
    return entry->second;
  }

  const Definitions& definitions_;
  TimeTree tree_;
  std::map<std::tuple<TimeNodeId, Kind, std::uint32_t, RegionId, OccupationKey>, TimeNodeId>
      by_key_;
  std::map<std::pair<TimeNodeId, PathId>, Place> by_path_;
};

}  // namespace

TimeTree build_time_tree(const Trace& trace, const Statistics& statistics) {
  TreeBuilder builder(trace.definitions);
  for (const PathRow& row : statistics.paths) {
    builder.add_calls(row.site, row.totals);
  }
  for (const FunctionRow& row : statistics.without_path) {
    builder.add_calls({row.region}, row.totals);
  }
  builder.add_stretches(statistics.computing.stretches, sampling_period(trace.run));
  builder.add_workers(statistics.computing.workers);
  return std::move(builder).finish();
}

TimeTree build_time_tree(const Trace& trace, std::span<const PathRow> paths,
                         std::span<const StretchRow> stretches) {
  TreeBuilder builder(trace.definitions);
  for (const PathRow& row : paths) {
    builder.add_calls(row.site, row.totals);
  }
  builder.add_stretches(stretches, sampling_period(trace.run));
  return std::move(builder).finish();
}

}  // namespace landfall::analysis
