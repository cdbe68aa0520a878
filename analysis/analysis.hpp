// Everything that Landfall works out about a whole trace, shared by the CLI and the viewer.
#pragma once

#include <memory>
#include <vector>

#include "analysis/code/region_times.hpp"
#include "analysis/delays/causes.hpp"
#include "analysis/delays/critical_path.hpp"
#include "analysis/delays/delays.hpp"
#include "analysis/findings/blind_spots.hpp"
#include "analysis/findings/finding.hpp"
#include "analysis/hangs/open_calls.hpp"
#include "analysis/ledger/account.hpp"
#include "analysis/ledger/parts_of_run.hpp"
#include "analysis/matching/matching.hpp"
#include "analysis/statistics/efficiency.hpp"
#include "analysis/statistics/roles.hpp"
#include "analysis/steps/steps.hpp"
#include "analysis/threads/hybrid_efficiency.hpp"
#include "analysis/wait_states/time_split.hpp"

namespace landfall::analysis {

namespace replay {
struct Graph;
}

/// How far an analysis goes. Each includes those before it.
enum class Depth : std::uint8_t {
  timeline,  ///< Only each rank's working range. It takes next to no time.
  waits,     ///< The steps, the matching and the wait states.
  ledger,    ///< Also the efficiencies, the ledger, the phases and the roles.
  findings,
};

/// For later replays. Null unless findings were looked for in this process.
struct KeptGraph : std::shared_ptr<const replay::Graph> {
  void fields(auto& /*visit*/) {}
};

struct Analysis {
  Depth depth = Depth::findings;
  Matching matching;
  TimeSplit split;
  Efficiency efficiency;
  model::Column<model::Rank, RankCores> cores;
  std::optional<HybridEfficiencies> hybrid;  ///< Empty unless some rank has a team of threads.
  FileWorks file_works;
  model::Column<model::Rank, ledger::Account> accounts;
  ledger::Account account;     ///< Their sum.
  RegionTimes region_totals;   ///< See sum_region_totals. Only other tools record regions.
  std::optional<Steps> steps;  ///< Empty where the run has no main loop.
  std::optional<ledger::PartsOfRun> parts;
  std::vector<Role> roles;  ///< Judged within the steps. Empty where all ranks play one.
  CriticalPath critical_path;
  std::vector<Cause> causes;  ///< Of all waiting.
  /// A deadlock, the other causes by their gains, and then the symptoms. Empty for a healthy run.
  std::vector<findings::Finding> findings;
  std::vector<findings::Finding> remarks;  ///< What looks costly, but is worth only a line.
  std::vector<findings::BlindSpot> blind_spots;
  std::vector<OpenCall> open_calls;
  KeptGraph graph;
  /// Of the local ranks. It has no rows until the causes are known, or if they were not kept.
  model::Column<model::Rank, Delays> delays;
};

/// Collective: the figures are those of all shards, and only the tables of events are local.
/// Holds no reference to `trace`. Throws model::Cancelled when `progress` asks it to stop.
/// It looks for the steps unless they are given, as by load_steps. Only drawing needs the delays.
Analysis analyse(const model::Trace& trace, const model::Progress& progress = {},
                 const shards::Exchange& exchange = {}, std::optional<Steps> steps = {},
                 Depth depth = Depth::findings, bool keeps_delays = true);

}  // namespace landfall::analysis
