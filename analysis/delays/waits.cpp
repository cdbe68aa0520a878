#include "analysis/delays/waits.hpp"

#include <algorithm>
#include <bit>
#include <mutex>
#include <numeric>

#include "analysis/parallel.hpp"
#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"
#include "shards/sums.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

bool is_same_wait(const WaitState& a, const WaitState& b) {
  return a.reason == b.reason && a.row == b.row && a.is_link == b.is_link &&
         a.range.end <= b.range.begin;
}

Duration time_of(const Calls& calls, std::span<const WaitState> wait_states) {
  Duration time{};
  for (const WaitState& state : wait_states) {
    if (is_same_wait(wait_states.front(), state) || &state == &wait_states.front()) {
      time += calls.time_in_mpi(state.call, state.range.length());
    }
  }
  return time;
}

/// Calls `visit(Wait, Duration)` for each wait outside MPI_Init and MPI_Finalize.
template <class Visit>
void for_each_wait(const Trace& trace, Rank rank, std::span<const WaitState> wait_states,
                   Visit visit) {
  for (std::size_t first = 0; first < wait_states.size(); ++first) {
    const CallRole role = trace.region_of({rank, wait_states[first].call}).role;
    if (!is_wait_for_peer(wait_states[first].reason) || role == CallRole::init ||
        role == CallRole::finalize) {
      continue;
    }
    std::size_t last = first;
    for (std::size_t next = first + 1; next < wait_states.size(); ++next) {
      if (is_same_wait(wait_states[last], wait_states[next])) {
        last = next;
      } else if (wait_states[next].reason != Reason::other_messages) {
        break;
      }
    }
    visit(Wait{static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(last)},
          time_of(trace.ranks[rank].calls, wait_states.subspan(first, last - first + 1)));
    first = last;
  }
}

std::size_t order_of(Duration time) {
  return std::bit_width(static_cast<std::uint64_t>(time.count()));
}

}  // namespace

Duration WaitsOfRank::time(WaitId id) const {
  const Wait& wait = waits_[id];
  return time_of(
      process_.calls,
      std::span(wait_states_).subspan(wait.first_state, wait.last_state - wait.first_state + 1));
}

IdRange<WaitId> WaitsOfRank::ended_by(CallId call, Time time) const {
  const IdRange<CallId> thread = process_.threads[process_.thread_of(call)].calls;
  const auto first = std::partition_point(waits_.begin(), waits_.end(), [&](const Wait& wait) {
    return wait_states_[wait.last_state].call < thread.first;
  });
  const auto end = std::partition_point(first, waits_.end(), [&](const Wait& wait) {
    const WaitState& last = wait_states_[wait.last_state];
    return last.call < thread.last && last.range.end <= time;
  });
  return {WaitId(static_cast<std::size_t>(first - waits_.begin())),
          WaitId(static_cast<std::size_t>(end - waits_.begin()))};
}

ChosenWaits choose_waits(const Trace& trace, const Matching& matching, const TimeSplit& split,
                         const shards::Exchange& exchange) {
  std::vector<Duration> by_order(bit_widths);
  std::mutex mutex;
  for_each_rank(trace, {}, {}, [&](Rank rank) {
    std::vector<Duration> own(bit_widths);
    for_each_wait(trace, rank, split.wait_states[rank],
                  [&](const Wait& /*wait*/, Duration time) { own[order_of(time)] += time; });
    const std::lock_guard lock(mutex);
    shards::add_each(by_order, own);
  });
  by_order = shards::sum_each(exchange, std::move(by_order));
  std::partial_sum(by_order.begin(), by_order.end(), by_order.begin());

  ChosenWaits chosen{Column<Rank, Waits>(trace.ranks.size()), by_order.back()};
  for_each_rank(trace, {}, {}, [&](Rank rank) {
    const Dependencies dependencies(trace, matching, rank);
    for_each_wait(trace, rank, split.wait_states[rank], [&](Wait wait, Duration time) {
      const PeerCall peer = peer_of(dependencies, split.wait_states[rank][wait.last_state]);
      if (peer.valid() && by_order[order_of(time)] > scaled(chosen.all_waiting, trifling_share)) {
        wait.peer = peer.call.rank;
        chosen.by_rank[rank].push_back(wait);
      }
    });
    chosen.by_rank[rank].shrink_to_fit();
  });
  return chosen;
}

}  // namespace landfall::analysis
