#include "report/call_tree.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <queue>

#include "model/function_names.hpp"
#include "report/text/computing.hpp"
#include "shards/sums.hpp"

namespace landfall::report {
namespace {

using namespace model;
using analysis::TimeNode;
using analysis::TimeNodeId;

/// A function shares a node with its only callee if at most 1/500 of its time is its own.
constexpr int negligible_beside_callee = 500;
/// More functions in one node would not fit the column, and would hide the outermost, which has the
/// line in the user's code.
constexpr int most_joined = 3;

/// One frame of a stack whose time is added to the tree.
struct TreeFrame {
  std::string function;
  std::string called_at;
  bool is_sampled = false;
  SiteId caller;
  SiteId own_line;  ///< Invalid for an MPI function.
};

struct LabelDetails {
  std::string line;
  bool is_only_sampled = true;
};

class CallTreeBuilder {
 public:
  CallTreeBuilder(TreeDirection direction, bool with_lines)
      : direction_(direction), with_lines_(with_lines) {}

  void add(const TreeSide& side, std::size_t which) {
    Column<TimeNodeId, std::optional<TreeFrame>> frames;
    for (const TimeNodeId id : side.tree.ids()) {
      frames.push_back(frame_of(*side.trace, side.tree, side.tree[id]));
      const CallTreeNode::Figures own = own_figures(side, id);
      if (own.own == Duration::zero() && own.calls == 0) {
        continue;
      }
      std::vector<const TreeFrame*> stack;
      for (TimeNodeId at = id; at.valid(); at = side.tree[at].parent) {
        if (const std::optional<TreeFrame>& frame = frames[at]) {
          stack.push_back(&*frame);
        }
      }
      add_stack(std::move(stack), own, which);
    }
    for (const auto& [regions, time] : side.regions) {
      std::vector<TreeFrame> open(regions.size());
      std::vector<const TreeFrame*> stack;
      for (std::size_t at = regions.size(); at-- > 0;) {
        open[at].function = short_function_name(side.trace->definitions.regions[regions[at]].name);
        stack.push_back(&open[at]);
      }
      const scene::TimeParts parts = scene::TimeParts(time, {}) / side.ranks;
      add_stack(std::move(stack), {parts, parts.total()}, which);
    }
  }

  CallTree finish(std::size_t sides) && {
    for (const CallTreeId id : tree_.ids()) {
      CallTreeNode& node = tree_[id];
      const auto& [line, is_only_sampled] = details_[id];
      node.label =
          (is_only_sampled ? "~ " : "") + node.function + (line.empty() ? "" : " at " + line);
      std::ranges::stable_sort(node.children, std::greater(),
                               [&](CallTreeId child) { return weight_of(tree_[child], sides); });
    }
    std::vector open{CallTreeId(0)};
    while (!open.empty()) {
      const CallTreeId id = open.back();
      open.pop_back();
      const bool may_join = direction_ == TreeDirection::top_down && id != CallTreeId(0);
      for (int joined = 1; may_join && joined < most_joined && only_calls_on(id); ++joined) {
        CallTreeNode& callee = tree_[tree_[id].children.front()];
        tree_[id].label += " › " + callee.label;
        tree_[id].function = callee.function;
        for (std::size_t side = 0; side < sides; ++side) {
          add_frames(tree_[id].frames.at(side), callee.frames.at(side));
        }
        tree_[id].children = std::exchange(callee.children, {});
      }
      std::size_t place = 0;
      for (const CallTreeId child : tree_[id].children) {
        tree_[child].parent = id;
        tree_[child].place = place++;
        open.push_back(child);
      }
    }
    return std::move(tree_);
  }

 private:
  /// Empty for the root, and for a frame that tells a reader nothing.
  static std::optional<TreeFrame> frame_of(const Trace& trace, const analysis::TimeTree& tree,
                                           const TimeNode& node) {
    const Definitions& definitions = trace.definitions;
    if (node.kind == TimeNode::Kind::root ||
        (node.code.site.valid() && analysis::is_glue(definitions.sites[node.code.site])) ||
        (node.kind == TimeNode::Kind::function &&
         !analysis::is_readable(definitions.sites[node.code.site]))) {
      return std::nullopt;
    }
    const auto line_of = [&](SiteId site) {
      return site.valid() && !definitions.sites[site].file.empty() ? definitions.sites[site].place()
                                                                   : "";
    };
    const bool is_sampled = node.kind == TimeNode::Kind::sampled;
    const SiteId costliest =
        node.children.empty() ? SiteId() : tree[node.children.front()].called_at;
    return TreeFrame{node_name(trace, node), line_of(node.called_at), is_sampled,
                     node.called_at.valid() || !node.parent.valid() ? node.called_at
                                                                    : tree[node.parent].code.site,
                     costliest.valid() ? costliest : node.code.site};
  }

  static CallTreeNode::Figures own_figures(const TreeSide& side, TimeNodeId id) {
    const TimeNode& node = side.tree[id];
    Duration outside = node.outside;
    for (const TimeNodeId child : node.children) {
      outside -= side.tree[child].outside;
    }
    const bool is_call = node.kind == TimeNode::Kind::call;
    const auto parts =
        (is_call ? scene::TimeParts(
                       outside, node.in_mpi,
                       scene::category_of(side.trace->definitions.regions[node.region].role))
                 : scene::TimeParts(outside, {})) /
        side.ranks;
    return is_call ? CallTreeNode::Figures{parts, parts.total(), node.calls, node.longest_call,
                                           node.longest}
                   : CallTreeNode::Figures{parts, parts.total()};
  }

  /// `stack` runs from the innermost frame outwards.
  void add_stack(std::vector<const TreeFrame*> stack, const CallTreeNode::Figures& own,
                 std::size_t which) {
    const bool is_top_down = direction_ == TreeDirection::top_down;
    const TreeFrame unknown{"(computing, not sampled)"};
    if (stack.empty()) {
      stack.push_back(&unknown);
    }
    CallTreeId id(0);
    add_figures(tree_[id].sides.at(which), own);
    for (std::size_t step = 0; step < stack.size(); ++step) {
      const std::size_t at = is_top_down ? stack.size() - 1 - step : step;
      const std::string& line = is_top_down ? stack[at]->called_at
                                : at > 0    ? stack[at - 1]->called_at
                                            : unknown.called_at;
      id = child(id, *stack[at], with_lines_ ? line : "");
      if (std::vector<SiteId>& frames = tree_[id].frames.at(which); frames.empty()) {
        const TreeFrame& frame = *stack[at];
        // From the bottom up, a caller is shown where it calls the node above it.
        add_frames(frames, is_top_down || at == 0 ? std::array{frame.caller, frame.own_line}
                                                  : std::array{stack[at - 1]->caller, SiteId()});
      }
      add_figures(tree_[id].sides.at(which), own);
      tree_[id].sides.at(which).own += at == 0 ? own.own : Duration::zero();
    }
  }

  static void add_frames(std::vector<SiteId>& frames, std::span<const SiteId> more) {
    for (const SiteId site : more) {
      if (site.valid() && (frames.empty() || frames.back() != site)) {
        frames.push_back(site);
      }
    }
  }

  static void add_figures(CallTreeNode::Figures& sum, const CallTreeNode::Figures& more) {
    sum.parts += more.parts;
    sum.calls += more.calls;
    if (more.longest > sum.longest) {
      sum.longest = more.longest;
      sum.longest_call = more.longest_call;
    }
  }

  CallTreeId child(CallTreeId parent, const TreeFrame& frame, const std::string& line) {
    const auto [entry, is_new] = known_.try_emplace({parent, frame.function, line}, tree_.size());
    if (is_new) {
      tree_[parent].children.push_back(entry->second);
      tree_.push_back({.function = frame.function});
      details_.push_back({line});
    }
    details_[entry->second].is_only_sampled &= frame.is_sampled;
    return entry->second;
  }

  bool only_calls_on(CallTreeId id) const {
    const CallTreeNode& node = tree_[id];
    if (node.children.size() != 1 || tree_[node.children.front()].children.empty()) {
      return false;
    }
    return std::ranges::all_of(node.sides, [](const CallTreeNode::Figures& side) {
      return side.own <= side.parts.total() / negligible_beside_callee;
    });
  }

  TreeDirection direction_;
  bool with_lines_;
  CallTree tree_ = CallTree(1);
  Column<CallTreeId, LabelDetails> details_ = Column<CallTreeId, LabelDetails>(1);
  std::map<std::tuple<CallTreeId, std::string, std::string>, CallTreeId> known_;
};

}  // namespace

RangeTimes times_in(const Trace& trace, const analysis::Analysis& analysis,
                    const Selection& selection, const analysis::FirstOpenRequest& first_open,
                    const Progress& progress, const shards::Exchange& exchange) {
  RangeTimes times{selection.time,
                   analysis::gather_statistics(trace, analysis.matching, analysis.split, selection,
                                               progress, exchange, first_open)};
  const auto has_regions = [](const Process& process) {
    return std::ranges::any_of(process.threads, [](const Thread& thread) {
      return thread.is_instrumented && !thread.calls.empty();
    });
  };
  if (exchange.any(std::ranges::any_of(trace.ranks, has_regions))) {
    analysis::RegionTimes regions;
    for (const analysis::RankRow& row : times.statistics.ranks) {
      analysis::add_region_times(trace.ranks[row.rank], selection.time, regions);
    }
    times.regions = shards::sum_by_key(exchange, std::move(regions));
  }
  return times;
}

RangeTimes times_in(const scene::TraceIndex& index, const Selection& selection,
                    const Progress& progress) {
  const auto first_open = [&](Rank rank) {
    return index.of(scene::process_of(rank))
        .lanes.first_open(index.trace().ranks[rank], selection.time.begin);
  };
  return times_in(index.trace(), index.analysis(), selection, first_open, progress, {});
}

TreeSide tree_side(const scene::TraceIndex& index, RangeTimes times) {
  const Trace& trace = index.trace();
  analysis::Statistics& statistics = times.statistics;
  const auto is_work = [&](RegionId region) {
    return !analysis::is_init_or_finalize(trace.definitions.regions[region]);
  };
  std::erase_if(statistics.paths, [&](const auto& row) { return !is_work(row.site.region); });
  std::erase_if(statistics.without_path, [&](const auto& row) { return !is_work(row.region); });
  if (times.regions) {
    statistics.computing.stretches.clear();
  }
  const auto at_work = std::ranges::count_if(statistics.ranks, [&](const analysis::RankRow& row) {
    return index.analysis().efficiency.ranks[row.rank].working.overlap(times.range) >
           Duration::zero();
  });
  return {&trace, analysis::build_time_tree(trace, statistics), static_cast<std::size_t>(at_work),
          std::move(times.regions).value_or(analysis::RegionTimes())};
}

CallTree build_call_tree(std::span<const TreeSide> sides, TreeDirection direction) {
  // Lines are left out when two runs are compared, since an edit would move them, and for regions,
  // which have no line of call.
  CallTreeBuilder builder(
      direction, sides.front().trace == sides.back().trace && sides.front().regions.empty());
  for (std::size_t which = 0; which < sides.size(); ++which) {
    builder.add(sides[which], which);
  }
  return std::move(builder).finish(sides.size());
}

Duration weight_of(const CallTreeNode& node, std::size_t sides) {
  const auto& [a, b] = node.sides;
  return sides == 1 ? a.parts.total()
                    : std::chrono::abs(b.parts.total() - a.parts.total()) +
                          std::chrono::abs(b.parts[scene::TimePart::computing] -
                                           a.parts[scene::TimePart::computing]);
}

std::vector<std::pair<CallTreeId, std::size_t>> heaviest_nodes(const CallTree& tree,
                                                               std::size_t count) {
  std::vector<bool> is_chosen(tree.size());
  std::priority_queue<std::pair<Duration, CallTreeId>> candidates;
  candidates.emplace(Duration(), CallTreeId(0));
  for (std::size_t chosen = 0; chosen <= count && !candidates.empty(); ++chosen) {
    const CallTreeId id = candidates.top().second;
    candidates.pop();
    is_chosen[id.index()] = true;
    for (const CallTreeId child : tree[id].children) {
      candidates.emplace(weight_of(tree[child], 1), child);
    }
  }
  std::vector<std::pair<CallTreeId, std::size_t>> lines;
  const std::function<void(CallTreeId, std::size_t)> list = [&](CallTreeId id, std::size_t depth) {
    for (const CallTreeId child : tree[id].children) {
      if (is_chosen[child.index()]) {
        lines.emplace_back(child, depth);
        list(child, depth + 1);
      }
    }
  };
  list(CallTreeId(0), 0);
  return lines;
}

}  // namespace landfall::report
