#include "analysis/hangs/endings.hpp"

#include <algorithm>

#include "analysis/matching/transport.hpp"
#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// A launcher takes up to 100 ms to kill all ranks, and 150 ms can pass between two of the
/// sampler's signs of life.
constexpr Duration time_to_kill_a_job = std::chrono::milliseconds(250);

bool shows_the_end_of_a_killed_job(const Trace& trace) {
  return trace.run.ending == RunEnding::incomplete && trace.loaded.end >= trace.duration;
}

bool died_at_work(const Trace& trace, Rank rank) {
  const Process& process = trace.ranks[rank];
  return process.selected && is_dead(process.ending) && !is_finalizing(trace, rank);
}

/// Whether the last sign of the rank's life is its entry to a call that can wait for ever.
bool ends_on_entering_a_call(const Trace& trace, Rank rank) {
  const Process& process = trace.ranks[rank];
  return std::ranges::any_of(process.threads, [&](const Thread& thread) {
    if (!thread.ends_inside_call || thread.calls.empty()) {
      return false;
    }
    const CallId last = thread.calls.last.previous();
    const CallRole role = trace.region_of({rank, last}).role;
    // Open MPI lets the tracer leave signs of life while it waits, but not in the file system.
    return process.calls.enter[last] >= process.recorded.end &&
           (is_file(role) || (can_block(role) && !Transport(trace).is_open_mpi()));
  });
}

}  // namespace

bool is_finalizing(const Trace& trace, Rank rank) {
  return std::ranges::any_of(trace.ranks[rank].threads, [&](const Thread& thread) {
    return !thread.calls.empty() &&
           trace.region_of({rank, thread.calls.last.previous()}).role == CallRole::finalize;
  });
}

bool outlasts(TimeRange wait, Time end) {
  return end < wait.end && wait.end - end > std::min(time_to_kill_a_job, wait.length() / 2);
}

void book_waits_after_a_death(const Trace& trace, const shards::Exchange& exchange,
                              TimeSplit& split) {
  if (!shows_the_end_of_a_killed_job(trace)) {
    return;
  }
  Time first = never;
  for (const Rank rank : trace.local_ranks()) {
    first = died_at_work(trace, rank) ? std::min(first, trace.ranks[rank].recorded.end) : first;
  }
  first = exchange.least(first);

  Duration unknown{};
  for (const Rank rank : trace.local_ranks()) {
    Rows<WaitState>& states = split.wait_states[rank];
    for (auto state = states.begin(); state != states.end(); ++state) {
      if (!is_late_peer(state->reason) || state->row != WaitState::no_row ||
          !outlasts(state->range, first)) {
        continue;
      }
      const TimeRange rest{std::max(first, state->range.begin), state->range.end};
      if (rest.begin > state->range.begin) {
        state = states.insert(state, state->during({state->range.begin, rest.begin})) + 1;
      }
      *state = WaitState::of(state->call, rest, Reason::unknown, WaitState::no_row);
      unknown += trace.ranks[rank].calls.time_in_mpi(state->call, rest.length());
    }
  }
  split.unknown += exchange.sum(unknown);
}

std::vector<Rank> ranks_with_unrecorded_ends(const Trace& trace, Duration length,
                                             const shards::Exchange& exchange) {
  if (!shows_the_end_of_a_killed_job(trace)) {
    return {};
  }
  Column<Rank, std::uint8_t> is_unrecorded(trace.ranks.size());
  for (const Rank rank : trace.local_ranks()) {
    const Duration missing = trace.duration - trace.ranks[rank].recorded.end;
    is_unrecorded[rank] =
        died_at_work(trace, rank) &&
        (missing > scaled(length, least_share_gained) || ends_on_entering_a_call(trace, rank));
  }
  shards::share_by_rank(exchange, trace, is_unrecorded);
  std::vector<Rank> ranks;
  for (const Rank rank : trace.ranks.ids()) {
    if (is_unrecorded[rank] != 0) {
      ranks.push_back(rank);
    }
  }
  return ranks;
}

}  // namespace landfall::analysis
