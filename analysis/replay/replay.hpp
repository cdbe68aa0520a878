// Runs the graph forwards: a thread's clock advances by its stretches and its calls' own work, and
// a call returns no sooner than its needs allow. It takes 8 bytes a call.
#pragma once

#include "analysis/replay/schedule.hpp"

namespace landfall::analysis::replay {

/// When everything happens in a replay, each time from the start of its slice.
struct Clocks {
  /// As a thread enters each call, its lead time here is overwritten with the time of entry.
  Schedule schedule;
  /// These are `never` until they are known.
  model::Column<model::Rank, std::vector<model::Time>> remote_entries;
  model::Column<OperationId, model::Time> joins;

  model::Time& entry(model::CallRef call) { return schedule[call.rank].lead_times[call.id]; }
  model::Time entry(model::CallRef call) const { return schedule[call.rank].lead_times[call.id]; }

  model::Time met(model::Rank rank, const Need& need) const {
    if (need.source == Need::Source::local_call) {
      return entry({need.peer, model::CallId(need.index)});
    }
    return need.source == Need::Source::join ? joins[OperationId(need.index)]
                                             : remote_entries[rank][need.index];
  }
};

/// The run as it would have been. It refers to the graph.
class Replay {
 public:
  /// Collective.
  Replay(const model::Trace& trace, const Analysis& analysis, const Graph& graph, const Fix& fix,
         const model::Progress& progress, const shards::Exchange& exchange);

  /// From the first return of MPI_Init to the last entry of MPI_Finalize.
  model::Duration time() const { return time_; }
  /// For how long a call of a local rank, or the run of polls that it is in, waits for its peers.
  model::Duration waiting_in(model::CallRef call) const;

 private:
  const Graph& graph_;
  Clocks clocks_;
  model::Duration time_{};
};

/// Replay::time for each of `fixes`. They share one sweep, as far as a shard has room for their
/// clocks. Collective.
std::vector<model::Duration> times_with(const model::Trace& trace, const Analysis& analysis,
                                        const Graph& graph, std::span<const Fix> fixes,
                                        const model::Progress& progress,
                                        const shards::Exchange& exchange);

/// For each local thread that cannot go on for a cycle in `graph`, the need at which it stops.
/// Collective.
std::vector<std::pair<model::Rank, Need>> needs_never_met(const model::Trace& trace,
                                                          const Graph& graph,
                                                          const shards::Exchange& exchange);

}  // namespace landfall::analysis::replay
