// One process's MPI calls, as columns: 24 bytes a call.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/ids.hpp"
#include "model/time.hpp"

namespace landfall::model {

/// A run of empty polls that stands in the columns as one call, from the first's entry to the
/// last's return. The program computed in the gaps, none of which is longer than 100 us.
struct Fold {
  CallId call;
  std::uint64_t count = 0;
  Duration inside{};  ///< The polls' own time.

  /// The share of the fold's length, `whole`, that was spent in the polls.
  double density(Duration whole) const {
    return inside >= whole ? 1 : in_seconds(inside) / in_seconds(whole);
  }
  /// The polls' own time within `part` of the fold, if they are spread evenly over it.
  Duration inside_of(Duration part, Duration whole) const;
};

/// Calls are grouped by thread (see Thread::calls). A thread's calls are in order and never
/// overlap.
struct Calls {
  Column<CallId, Time> enter;
  Column<CallId, Time> leave;
  Column<CallId, RegionId> region;
  Column<CallId, PathId> path;  ///< Invalid where the trace has none.
  Rows<Fold> folds;             ///< Ordered by call.

  std::size_t size() const { return enter.size(); }
  IdRange<CallId> ids() const { return enter.ids(); }
  [[gnu::always_inline]] TimeRange range(CallId id) const { return {enter[id], leave[id]}; }

  [[gnu::always_inline]] CallId add(TimeRange range, RegionId region_id, PathId path_id) {
    enter.push_back(range.begin);
    leave.push_back(range.end);
    region.push_back(region_id);
    return path.add(path_id);
  }

  /// Null for an ordinary call. A binary search: passes over all calls should walk `folds`.
  const Fold* fold_of(CallId id) const;
  /// The folds among `calls`.
  std::span<const Fold> folds_in(IdRange<CallId> calls) const;
  /// How much of `part` of a call's length was spent in MPI: all of it, unless the call is a fold.
  Duration time_in_mpi(CallId id, Duration part) const {
    const Fold* fold = folds.empty() ? nullptr : fold_of(id);
    return fold == nullptr ? part : fold->inside_of(part, range(id).length());
  }
  /// Those of one thread's calls that touch `range`.
  IdRange<CallId> overlapping(IdRange<CallId> thread_calls, TimeRange range) const;
  /// The call that one thread was in at `time`; invalid outside MPI.
  CallId running_at(IdRange<CallId> thread_calls, Time time) const;
};

}  // namespace landfall::model
