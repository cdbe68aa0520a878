// The time in a part of a run by function, from the top down or from the bottom up. Functions are
// matched by name, so that one tree can hold two ranks or two runs.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/code/region_times.hpp"
#include "analysis/code/time_tree.hpp"
#include "scene/time_parts.hpp"

namespace landfall::report {

/// Some ranks of one run, in some range of time.
struct TreeSide {
  const model::Trace* trace = nullptr;
  analysis::TimeTree tree;
  std::size_t ranks = 0;  ///< Those that have any time in it.
  /// Where the trace has regions, this has the time outside MPI, and `tree` only the calls.
  analysis::RegionTimes regions;
};

/// The sums over some ranks in some range of time.
struct RangeTimes {
  model::TimeRange range;
  analysis::Statistics statistics;
  std::optional<analysis::RegionTimes> regions;  ///< Only where the trace has another tool's.
};

/// It visits every selected call. Collective.
RangeTimes times_in(const model::Trace& trace, const analysis::Analysis& analysis,
                    const model::Selection& selection, const analysis::FirstOpenRequest& first_open,
                    const model::Progress& progress, const shards::Exchange& exchange);
RangeTimes times_in(const scene::TraceIndex& index, const model::Selection& selection,
                    const model::Progress& progress = {});

/// MPI_Init and MPI_Finalize are left out.
TreeSide tree_side(const scene::TraceIndex& index, RangeTimes times);

using CallTreeId = model::Id<struct CallTreeTag>;

struct CallTreeNode {
  /// Times are means over a side's ranks.
  struct Figures {
    scene::TimeParts parts;
    model::Duration own{};    ///< The time that is in none of its callees.
    std::uint64_t calls = 0;  ///< MPI calls, summed over the side's ranks.
    model::CallRef longest_call;
    model::Duration longest{};
  };

  CallTreeId parent;
  std::size_t place = 0;  ///< Its position among its parent's children.
  /// "MPI_Send at halo.c:58": the line is where it is called.
  /// "main › solve", where one function takes no time but in the next. "~" marks what only samples
  /// show, whose time is an estimate.
  std::string label;
  std::string function;  ///< The last function in the label.
  std::array<Figures, 2> sides;
  /// For each side, the source lines behind the label, outermost first: where its first function is
  /// called, and then the costliest line of each function.
  std::array<std::vector<model::SiteId>, 2> frames;
  std::vector<CallTreeId> children;  ///< The costliest first, or those that differ most.
};

/// The first node is the root, which stands for all of the time.
using CallTree = model::Column<CallTreeId, CallTreeNode>;

/// From the bottom up, the root's children are the functions with their own times, and theirs are
/// their callers.
enum class TreeDirection : std::uint8_t { top_down, bottom_up };

/// Of one side or two.
CallTree build_call_tree(std::span<const TreeSide> sides, TreeDirection direction);

/// What a node is ordered by: its time or, with two sides, the change in its time and that in its
/// computing together. One rank's longer computing is another's longer wait, and should come first.
model::Duration weight_of(const CallTreeNode& node, std::size_t sides);

/// The heaviest nodes with their depths, in the order of reading. Each comes with its parents.
std::vector<std::pair<CallTreeId, std::size_t>> heaviest_nodes(const CallTree& tree,
                                                               std::size_t count);

}  // namespace landfall::report
