// What the detectors of stalled_progress share.
#pragma once

#include "analysis/findings/tally.hpp"

namespace landfall::analysis::findings {

/// Asks a rank whether the thread of `call` may have been without a CPU for all of `range`.
struct WasStarved {
  model::CallId call;
  model::TimeRange range;

  friend auto operator<=>(const WasStarved&, const WasStarved&) = default;
};

/// Whether either side may only seem to stall, for want of a CPU.
inline bool may_lack_a_cpu(const Context& context, model::CallRef waiting, model::CallRef absent,
                           model::TimeRange range, Peers<WasStarved, bool>& peers) {
  return context.may_be_starved(waiting, range) ||
         (context.cpu.is_crowded(absent.rank) &&
          peers.ask(absent.rank, {absent.id, range}).value_or(true));
}

/// What is saved of one stall if the transfer never stands still.
inline replay::Saving without_stall(const WaitState& stall) {
  return {.range = stall.range, .call = stall.call, .own_work = 1, .unblocks = true};
}

/// Runs `pass` on each local rank, and answers its WasStarved questions. Collective.
inline Tallies tally_asking_of_cpus(const Context& context,
                                    RankTallies (*pass)(const Context&, model::Rank,
                                                        Peers<WasStarved, bool>&)) {
  return context.for_each_rank_asking<WasStarved>(
      [&](model::Rank rank, const WasStarved& question) {
        return context.may_be_starved({rank, question.call}, question.range);
      },
      [&](model::Rank rank, auto& peers) { return pass(context, rank, peers); });
}

}  // namespace landfall::analysis::findings
