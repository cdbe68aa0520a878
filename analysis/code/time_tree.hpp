// All time from the top down: the program's functions, and under them MPI calls and sampled code.
//
// Time in MPI is on its call's path. The measured time between two calls is divided among the
// stacks of its samples. The workers' samples stand apart, under a node of their own.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/statistics/statistics.hpp"

namespace landfall::analysis {

using TimeNodeId = model::Id<struct TimeNodeTag>;

struct TimeNode {
  enum class Kind : std::uint8_t {
    root,
    function,  ///< A frame of a call path.
    call,      ///< An MPI function.
    sampled,   ///< A frame or an activity that only samples show.
    workers,
  };

  Kind kind = Kind::root;
  TimeNodeId parent;
  model::SiteId called_at;  ///< The parent's frame, where that has a line.
  model::RegionId region;   ///< Of a call.
  /// The function or activity of a `function` or `sampled` node. Its times mean nothing.
  Occupation code;
  std::uint64_t calls = 0;  ///< MPI calls. Like the next two, it includes all nodes below.
  Parts in_mpi;
  model::Duration outside{};
  model::CallRef longest_call;  ///< With its length, only in a `call` node.
  model::Duration longest{};
  std::vector<TimeNodeId> children;  ///< Costliest first.

  model::Duration time() const { return in_mpi.total() + outside; }
};

/// The root comes first, and every parent before its children. Times are sums over ranks.
using TimeTree = model::Column<TimeNodeId, TimeNode>;

TimeTree build_time_tree(const model::Trace& trace, const Statistics& statistics);
/// Of only these calls and stretches, without workers.
TimeTree build_time_tree(const model::Trace& trace, std::span<const PathRow> paths,
                         std::span<const StretchRow> stretches);

}  // namespace landfall::analysis
