// The waits of each rank that are followed back to their causes: 32 bytes each.
#pragma once

#include "analysis/wait_states/time_split.hpp"

namespace landfall::analysis {

/// One wait for one peer. It has several wait states if polls or messages cut it.
struct Wait {
  std::uint32_t first_state = 0;
  std::uint32_t last_state = 0;
  model::Rank peer;
  std::uint32_t open_effects = 0;  ///< Later waits that have yet to pass their cost back to it.
  model::Duration caused{};        ///< The waiting that it caused in turn.
  /// The part of the wait that the peer's longer computing explains, without waiting that the peer
  /// only passed on, and without what a lack of CPUs on a crowded host may explain.
  model::Duration for_computing{};
};

using WaitId = model::Id<struct WaitTag>;
/// Ordered as the wait states are: by thread, and then by time.
using Waits = model::Column<WaitId, Wait>;

/// A cheap view of a local rank's waits.
class WaitsOfRank {
 public:
  WaitsOfRank(const model::Process& process, std::span<const WaitState> wait_states,
              const Waits& waits)
      : process_(process), wait_states_(wait_states), waits_(waits) {}

  const Wait& operator[](WaitId id) const { return waits_[id]; }
  model::IdRange<WaitId> ids() const { return waits_.ids(); }
  /// The wait's last wait state.
  const WaitState& state(WaitId id) const { return wait_states_[waits_[id].last_state]; }
  model::TimeRange range(WaitId id) const {
    return {wait_states_[waits_[id].first_state].range.begin, state(id).range.end};
  }
  /// The time of the wait's wait states, which polls or messages may make shorter than its range.
  model::Duration time(WaitId id) const;

  /// The waits of the thread that made `call` that had ended by `time`.
  model::IdRange<WaitId> ended_by(model::CallId call, model::Time time) const;

 private:
  const model::Process& process_;
  std::span<const WaitState> wait_states_;
  const Waits& waits_;
};

struct ChosenWaits {
  model::Column<model::Rank, Waits> by_rank;
  model::Duration all_waiting{};  ///< On all shards, with the waits that are not followed.
};

/// All waits whose peer is known, except the shortest, which together hold under 1% of the waiting.
/// Collective.
ChosenWaits choose_waits(const model::Trace& trace, const Matching& matching,
                         const TimeSplit& split, const shards::Exchange& exchange);

}  // namespace landfall::analysis
