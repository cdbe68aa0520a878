// What every detector looks at, and the record of which time already has an explanation.
//
// A detector claims the time that it explains. Later detectors skip claimed time, so that no loss
// is reported twice. The tracer's pauses and time with recording off are claimed from the start.
//
// The functions that take a call or a rank accept only the ranks of this shard.
#pragma once

#include <span>
#include <vector>

#include "analysis/assumptions.hpp"
#include "analysis/delays/delay_costs.hpp"
#include "analysis/effort.hpp"
#include "analysis/findings/blind_spots.hpp"
#include "analysis/findings/finding.hpp"
#include "analysis/ledger/network.hpp"
#include "analysis/ledger/work.hpp"
#include "analysis/matching/peers.hpp"
#include "analysis/matching/transport.hpp"
#include "analysis/replay/replay.hpp"
#include "analysis/thresholds.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis::findings {

/// The detectors' stage, for model::Progress.
inline constexpr std::string_view looking_for_findings = "Looking for findings";

class Context {
 public:
  /// All members of `analysis` before `findings` must be filled already.
  Context(const model::Trace& trace, const Analysis& analysis, const CpuWaits& cpu,
          const DelayCosts& delays, replay::Graph& graph, const model::Progress& progress,
          const shards::Exchange& exchange);

  const model::Trace& trace;
  const Analysis& analysis;
  const Matching& matching;
  const TimeSplit& split;
  const Efficiency& efficiency;
  const CpuWaits& cpu;
  const DelayCosts& delays;
  const model::Progress& progress;
  const shards::Exchange exchange;
  const Transport transport;
  const ledger::GroupHosts hosts;
  std::vector<Finding> found;          ///< The findings of the detectors that have run so far.
  std::vector<BlindSpot> blind_spots;  ///< What those detectors had to leave open.
  /// The joint fix of the causes in `found`, and the shortest run that any one of them promises.
  std::optional<replay::Fix> earlier_fixes;
  model::Duration best_time;

  model::Duration run_time() const { return efficiency.working.length(); }
  /// That share of the run, but no less than `least_time`, which many ranks may share.
  model::Duration threshold(double share_of_run) const;
  /// Collective.
  replay::Replay replay_with(const replay::Fix& fix) const {
    return {trace, analysis, graph_, fix, progress, exchange};
  }
  model::Duration gain_of(const replay::Fix& fix) const;
  /// What `fix` still gains once the causes in `found` are mended, and each rank has a CPU.
  model::Duration gain_left_to(const replay::Fix& fix) const;
  /// The fix that gives every thread a CPU whenever it needs one.
  replay::Fix with_own_cpus() const;
  /// Where a master hands out tasks, any change to the workers also changes which worker gets
  /// which. A replay cannot follow that, so this adds the best possible schedule to `fix`, and its
  /// gain becomes an upper bound.
  replay::Fix with_tasks_rescheduled(const replay::Fix& fix) const;

  /// Of the members; 1 where they are not known.
  std::uint32_t host_count_of(model::CommunicatorId communicator) const;

  /// Whether the ranks spend so much time outside their own work that any fix could be worthwhile.
  bool loses_enough() const {
    return efficiency.pop && 1 - efficiency.pop->parallel >= least_share_gained;
  }
  // What the run itself leads one to expect. Each is worked out at its first use, which is
  // collective.
  const ledger::WorkBaseline& work();
  const ledger::NetworkBaseline& network();

  WaitsOfRank waits_of(model::Rank rank) const {
    return {trace.ranks[rank], split.wait_states[rank], delays.waits[rank]};
  }
  /// The waiting that each rank's longer computing caused. Collective.
  model::Column<model::Rank, model::Duration> delay_costs_of_computing() const;

  /// Whether the rank was crowded and may have been without a CPU for about all of `range`.
  bool may_be_starved(model::CallRef call, model::TimeRange range) const;

  /// Time that an earlier finding has explained, that was the tracer's, or that was not recorded.
  std::span<const model::TimeRange> claims(model::Rank rank) const { return claims_[rank]; }
  model::Duration claimed(model::Rank rank, model::TimeRange range) const;
  model::Duration unclaimed(model::Rank rank, model::TimeRange range) const {
    return range.length() - claimed(rank, range);
  }
  /// Different ranks may claim at once, but not while a pass reads the claims.
  void claim(model::Rank rank, const std::vector<model::TimeRange>& ranges);

  /// The parts of the calls that the thread of `near` made within `range`.
  Parts parts_within(model::CallRef near, model::TimeRange range) const;

  Dependencies dependencies(model::Rank rank) const { return {trace, matching, rank}; }
  /// See analysis/matching/peers.hpp. Collective.
  template <class Question, class Answerer, class Pass>
  auto for_each_rank_asking(Answerer answer, Pass pass) const {
    return analysis::for_each_rank_asking<Question>(trace, exchange, progress, looking_for_findings,
                                                    answer, pass);
  }
  /// What `compute()` gives on the shard of `rank`, on every shard. Collective.
  template <class Compute>
  auto from_rank(model::Rank rank, Compute compute) const {
    return shards::from_rank(exchange, trace, rank, compute);
  }

 private:
  replay::Graph& graph_;
  std::optional<ledger::WorkBaseline> work_;
  std::optional<ledger::NetworkBaseline> network_;
  model::Column<model::Rank, std::vector<model::TimeRange>> claims_;
  /// For each claim, the length of all before it.
  model::Column<model::Rank, std::vector<model::Duration>> claimed_before_;
};

}  // namespace landfall::analysis::findings
