#include "analysis/code/time_tree.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/rates.hpp"

namespace landfall::analysis {
namespace {

using namespace model;
using Kind = TimeNode::Kind;

class TreeBuilder {
 public:
  explicit TreeBuilder(const Definitions& definitions) : definitions_(definitions), tree_(1) {}

  void add_calls(CallSite site, const CallTotals& totals) {
    const auto [caller, line] = descend(site.path);
    const TimeNodeId id =
        child({.kind = Kind::call, .parent = caller, .called_at = line, .region = site.region});
    tree_[id].calls += totals.count;
    tree_[id].in_mpi += totals.parts;
    if (totals.longest > tree_[id].longest) {
      tree_[id].longest = totals.longest;
      tree_[id].longest_call = totals.longest_call;
    }
  }

  /// Those under one function are pooled. One by one, the many that are too short for a sample
  /// would all stay unexplained.
  void add_stretches(std::span<const StretchRow> stretches) {
    std::map<TimeNodeId, StretchRow> by_caller;
    for (const StretchRow& stretch : stretches) {
      StretchRow& sum = by_caller[descend(stretch.callers).first];
      sum.time += stretch.time;
      sum.profile += stretch.profile;
    }
    for (const auto& [caller, sum] : by_caller) {
      divide(caller, sum);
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
  void divide(TimeNodeId caller, const StretchRow& stretch) {
    const Duration sampled = stretch.profile.times.total();
    Duration rest = stretch.time;
    for (const Occupation& occupation : occupations_of(definitions_, stretch.profile)) {
      if (tree_[caller].kind == Kind::function &&
          !definitions_.sites[tree_[caller].code.site].function.empty() &&
          key_of(definitions_, occupation) == key_of(definitions_, tree_[caller].code)) {
        continue;
      }
      const Duration time = std::min(
          rest, std::chrono::round<Duration>(stretch.time * share(occupation.time, sampled)));
      tree_[child({.kind = Kind::sampled, .parent = caller, .code = occupation})].outside += time;
      rest -= time;
    }
    tree_[caller].outside += rest;
  }

  /// The innermost function of `path`, and its frame if that has a line.
  std::pair<TimeNodeId, SiteId> descend(PathId path) {
    const auto [known, is_new] = by_path_.try_emplace(path, TimeNodeId(0), SiteId());
    auto& [node, line] = known->second;
    for (const SiteId site : is_new ? definitions_.frames(path) : std::vector<SiteId>()) {
      node = child(
          {.kind = Kind::function, .parent = node, .called_at = line, .code = {.site = site}});
      line = definitions_.sites[site].file.empty() ? SiteId() : site;
    }
    return known->second;
  }

  TimeNodeId child(TimeNode node) {
    const std::uint32_t line = node.called_at.valid() ? definitions_.sites[node.called_at].line : 0;
    const auto [entry, is_new] = by_key_.try_emplace(
        {node.parent, node.kind, line, node.region, key_of(definitions_, node.code)},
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
  std::map<PathId, std::pair<TimeNodeId, SiteId>> by_path_;
};

}  // namespace

TimeTree build_time_tree(const Definitions& definitions, const Statistics& statistics) {
  TreeBuilder builder(definitions);
  for (const PathRow& row : statistics.paths) {
    builder.add_calls(row.site, row.totals);
  }
  for (const FunctionRow& row : statistics.without_path) {
    builder.add_calls({row.region}, row.totals);
  }
  builder.add_stretches(statistics.computing.stretches);
  return std::move(builder).finish();
}

}  // namespace landfall::analysis
