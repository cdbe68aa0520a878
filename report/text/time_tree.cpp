#include "report/text/time_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "analysis/code/time_tree.hpp"
#include "analysis/rates.hpp"
#include "model/wording.hpp"
#include "report/escape.hpp"
#include "report/text/computing.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

/// Showing smaller nodes too would fill many screens.
constexpr double least_share_in_tree = 0.005;

std::vector<std::string> row_of(const Trace& trace, const TimeNode& node, std::size_t depth,
                                Duration all) {
  std::string name = std::string(depth, ' ') + (node.kind == TimeNode::Kind::sampled ? "~ " : "") +
                     node_name(trace, node);
  if (node.called_at.valid()) {
    name += " at " + trace.definitions.sites[node.called_at].place();
  }
  return {std::move(name),
          time_cell(node.time()),
          format_percent(share(node.time(), all)),
          time_cell(node.in_mpi.total()),
          time_cell(node.in_mpi.late_peer + node.in_mpi.stalled),
          count_cell(node.calls)};
}

/// The nodes that are worth a row, the costliest first. Each comes after its parent, which has at
/// least its time and a lower id.
std::vector<TimeNodeId> nodes_worth_a_row(const TimeTree& tree) {
  std::vector<TimeNodeId> nodes;
  for (const TimeNodeId id : tree.ids()) {
    if (tree[id].parent.valid() &&
        share(tree[id].time(), tree.front().time()) >= least_share_in_tree) {
      nodes.push_back(id);
    }
  }
  std::ranges::stable_sort(nodes, std::greater(), [&](TimeNodeId id) { return tree[id].time(); });
  return nodes;
}

/// A semicolon would end the frame.
std::string folded_name(std::string name) {
  std::replace(name.begin(), name.end(), ';', ',');
  return printable(name);
}

/// A Python frame has its line, since a script may be all one function.
std::string stack_of(const Trace& trace, const TimeTree& tree, TimeNodeId id) {
  std::string stack;
  for (SiteId line; tree[id].parent.valid(); line = tree[id].called_at, id = tree[id].parent) {
    std::string name = node_name(trace, tree[id]);
    if (line.valid() && trace.definitions.sites[line].kind == SiteKind::python) {
      name += " (" + trace.definitions.sites[line].place() + ")";
    }
    stack.insert(0, folded_name(std::move(name)) + (stack.empty() ? "" : ";"));
  }
  return stack.empty() ? "(outside MPI)" : stack;
}

}  // namespace

Table time_tree(const AnalysedRun& run, std::size_t most_rows) {
  const TimeTree tree = build_time_tree(run.trace, run.statistics);
  const Duration all = tree.front().time();
  Table table{.header = {"Time by call path (~ is sampled)", "Time", "Share", "In MPI", "Waiting",
                         "Calls"}};
  std::vector<TimeNodeId> shown = nodes_worth_a_row(tree);
  table.rows_left_out = shown.size() - std::min(shown.size(), most_rows);
  shown.resize(shown.size() - table.rows_left_out);
  std::ranges::sort(shown);
  std::vector<std::pair<TimeNodeId, std::size_t>> open{{TimeNodeId(0), 0}};
  while (!open.empty()) {
    const auto [id, depth] = open.back();
    open.pop_back();
    const TimeNode& node = tree[id];
    if (depth > 0) {
      table.rows.push_back(row_of(run.trace, node, depth - 1, all));
    }
    const std::ptrdiff_t earlier = std::ssize(open);
    for (const auto child : node.children) {
      if (std::ranges::binary_search(shown, child)) {
        open.emplace_back(child, depth + 1);
      }
    }
    std::reverse(open.begin() + earlier, open.end());
  }
  return table;
}

void write_folded(const AnalysedRun& run, Output& output) {
  const TimeTree tree = build_time_tree(run.trace, run.statistics);
  std::map<std::string, Duration> stacks;
  for (const TimeNodeId id : tree.ids()) {
    Duration own = tree[id].time();
    for (const TimeNodeId child : tree[id].children) {
      own -= tree[child].time();
    }
    if (own > Duration::zero()) {
      stacks[stack_of(run.trace, tree, id)] += own;
    }
  }
  for (const auto& [stack, time] : stacks) {
    if (const auto count = std::chrono::round<std::chrono::microseconds>(time).count(); count > 0) {
      output.write(fmt::format("{} {}\n", stack, count));
    }
  }
}

}  // namespace landfall::report
