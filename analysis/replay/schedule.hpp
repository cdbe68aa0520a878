// How long each thread takes from one call to the next after a change, apart from waiting.
#pragma once

#include <span>
#include <vector>

#include "analysis/replay/fix.hpp"
#include "analysis/replay/graph.hpp"
#include "analysis/replay/stretches.hpp"

namespace landfall::analysis::replay {

struct RankSchedule {
  /// For each call, the own work of its thread's previous call plus the stretch between the two. A
  /// thread's first counts from the start of the trace, and the polls of one wait take no time.
  model::Column<model::CallId, model::Duration> lead_times;
  /// The own work of each thread's last call.
  model::Column<model::ThreadId, model::Duration> last_work;
  std::vector<bool> holds;  ///< For each need, whether it is still there.
};

/// Only the local ranks' are filled.
using Schedule = model::Column<model::Rank, RankSchedule>;

/// Makes the schedules of some fixes, one after another. Changing the stretches costs as much as
/// all the rest, so it keeps them for a later fix that changes them alike.
class Scheduler {
 public:
  Scheduler(const model::Trace& trace, const Analysis& analysis, const Graph& graph,
            std::span<const Fix> fixes, const model::Progress& progress,
            const shards::Exchange& exchange)
      : trace_(trace),
        analysis_(analysis),
        graph_(graph),
        fixes_(fixes),
        progress_(progress),
        exchange_(exchange) {}

  /// Collective.
  Schedule next();

 private:
  StretchTimes changed_stretches(const Fix& fix);

  const model::Trace& trace_;
  const Analysis& analysis_;
  const Graph& graph_;
  std::span<const Fix> fixes_;  ///< Those that are still to come.
  const model::Progress& progress_;
  const shards::Exchange& exchange_;
  const Fix* kept_for_ = nullptr;  ///< The later fix that will take `kept_`, if there is one.
  StretchTimes kept_;
};

}  // namespace landfall::analysis::replay
