// Explains one wait by the synchronisation interval before it, which began when its two ranks were
// last in step: what the late rank did more of than the waiting one, and how long it waited itself.
#pragma once

#include <array>
#include <vector>

#include "analysis/delays/origin.hpp"
#include "analysis/delays/waits.hpp"
#include "analysis/wait_states/cpu_waits.hpp"

namespace landfall::analysis {

struct DelayInput {
  const model::Trace& trace;
  const Matching& matching;
  const TimeSplit& split;
  const Efficiency& efficiency;
  const CpuWaits& cpu;
  const model::Column<model::Rank, Waits>& waits;

  WaitsOfRank waits_of(model::Rank rank) const {
    return {trace.ranks[rank], split.wait_states[rank], waits[rank]};
  }
};

/// When one of the two ranks was last in step with the other, as far as it knows.
struct LastInStep {
  model::Time at_least{};
  /// When its last few barriers and all-to-all collectives were complete. A moment counts only if
  /// the other rank has it too.
  std::array<model::Time, 4> collectives{};

  friend auto operator<=>(const LastInStep&, const LastInStep&) = default;
};

/// For the thread of `call`, before `time`.
LastInStep last_in_step(const DelayInput& input, model::CallRef call, model::Rank other,
                        model::Time time);
model::Time start_of_interval(const LastInStep& a, const LastInStep& b);

/// Times by origin, ordered by origin.
using TimesByOrigin = std::vector<std::pair<Origin, model::Duration>>;

/// What the thread of `call` did within `range`, apart from the waits that are followed.
TimesByOrigin times_within(const DelayInput& input, model::CallRef call, model::TimeRange range);

/// The weights by which a wait's cost is shared out.
struct Explanation {
  TimesByOrigin excess;
  model::IdRange<WaitId> earlier_waits;  ///< The late rank's, within the interval.
  model::TimeRange interval;
  model::Duration waited{};  ///< The time in `earlier_waits`.
  /// On a crowded host: at most this much more of the excess may be due to the lack of a CPU.
  model::Duration doubt{};
};

Explanation explain_delay(const DelayInput& input, model::CallRef late, model::TimeRange interval,
                          const TimesByOrigin& of_waiting_rank);

}  // namespace landfall::analysis
