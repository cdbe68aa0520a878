#include "analysis/wait_states/time_split.hpp"

#include <stdexcept>

#include "analysis/thresholds.hpp"
#include "analysis/wait_states/time_split_rank.hpp"
#include "model/wording.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// Drops the entries before `call` from the front of a list that is ordered by call.
template <class Entry>
std::span<const Entry> from_call(std::span<const Entry> entries, CallId call) {
  return {std::partition_point(entries.begin(), entries.end(),
                               [call](const Entry& entry) { return entry.call < call; }),
          entries.end()};
}

Duration& part_for(Parts& parts, Reason reason) {
  if (is_late_peer(reason)) {
    return parts.late_peer;
  }
  if (reason >= Reason::unknown) {
    return reason == Reason::io ? parts.io : parts.unknown;
  }
  return reason == Reason::stalled ? parts.stalled : parts.other_messages;
}

/// For each function, whether only a row in Collectives can say whom its calls wait for. Other
/// tools' traces, and those of format version 1, lack that row for some functions.
Column<RegionId, std::uint8_t> needing_collective_row(const Definitions& definitions) {
  const bool has_windows = definitions.has_windows();
  Column<RegionId, std::uint8_t> needs;
  for (const Region& region : definitions.regions) {
    needs.push_back(region.role == CallRole::collective ||
                    region.role == CallRole::collective_file ||
                    (is_one_sided(region.role) && !has_windows));
  }
  return needs;
}

/// The callers at which several messages stall. Shorter stalls count there too, so that similar
/// exchanges are classed alike.
std::set<Caller> often_stalled(const Trace& trace, Rank rank,
                               std::span<const WaitState> wait_states) {
  std::map<Caller, std::uint64_t> stalls;
  std::set<Caller> places;
  for (const WaitState& state : wait_states) {
    if (state.reason == Reason::stalled && !state.is_link) {
      const Caller place = caller_of(trace, call_site_of(trace, {rank, state.call}));
      if (++stalls[place] == least_for_a_pattern) {
        places.insert(place);
      }
    }
  }
  return places;
}

Duration unknown_time(const Calls& calls, std::span<const WaitState> wait_states) {
  Duration time{};
  for (const WaitState& state : wait_states) {
    if (state.reason == Reason::unknown) {
      time += calls.time_in_mpi(state.call, state.range.length());
    }
  }
  return time;
}

}  // namespace

WaitState WaitState::of(CallId call, TimeRange range, Reason reason, std::uint32_t row) {
  if (row > no_row) {
    throw std::length_error("a rank has more than " + format_count(no_row) +
                            " requests or collectives, which is Landfall's limit; read a part of "
                            "the trace with --begin and --end");
  }
  return WaitState{range, call, reason, false, row & no_row};
}

WaitState WaitState::of(CallId call, TimeRange range, Reason reason, LinkId link) {
  WaitState state = of(call, range, reason, link.index());
  state.is_link = true;
  return state;
}

PartsCursor::PartsCursor(const Trace& trace, const TimeSplit& split, Rank rank, CallId first)
    : definitions_(trace.definitions),
      calls_(trace.ranks[rank].calls),
      wait_states_(from_call<WaitState>(split.wait_states[rank], first)),
      folds_(from_call<Fold>(calls_.folds, first)) {}

Parts PartsCursor::divided(CallId call, TimeRange range) const {
  const TimeRange whole = calls_.range(call);
  const bool folded = !folds_.empty() && folds_.front().call == call;
  const auto time_in = [&](TimeRange part) {
    const Duration time = part.overlap(range);
    return folded ? folds_.front().inside_of(time, whole.length()) : time;
  };

  Parts parts{.own_work = time_in(whole)};
  for (auto state = wait_states_.begin(); state != wait_states_.end() && state->call == call;
       ++state) {
    const Duration time = std::min(parts.own_work, time_in(state->range));
    part_for(parts, state->reason) += time;
    parts.own_work -= time;
  }
  if (is_file_call(call)) {
    parts.io += std::exchange(parts.own_work, {});
  }
  return parts;
}

std::span<const WaitState> TimeSplit::wait_states_in(Rank rank, IdRange<CallId> calls) const {
  const std::span<const WaitState> rest = from_call<WaitState>(wait_states[rank], calls.first);
  return rest.first(rest.size() - from_call(rest, calls.last).size());
}

Parts TimeSplit::parts_of(const Trace& trace, CallRef call, TimeRange range) const {
  return PartsCursor(trace, *this, call.rank, call.id).parts_of(call.id, range);
}

TimeSplit split_time(const Trace& trace, const Matching& matching, const Progress& progress,
                     const shards::Exchange& exchange) {
  const Transport transport(trace);
  const Column<RegionId, std::uint8_t> needs_row = needing_collective_row(trace.definitions);
  const bool has_windows = trace.definitions.has_windows();
  bool shows_all_ranks = true;
  for (const Rank rank : trace.ranks.ids()) {
    shows_all_ranks = shows_all_ranks && trace.coverage(rank).shows_the_rest();
  }
  TimeSplit split;
  split.wait_states = for_each_rank_asking<PartnerQuestion>(
      trace, exchange, progress, "Splitting the time in calls",
      [&](Rank rank, const PartnerQuestion& question) {
        return activity_of(trace.ranks[rank], question);
      },
      [&](Rank rank, Partners& partners) {
        SplitInput input{trace,       {trace, matching, rank}, transport, partners, rank, needs_row,
                         has_windows, shows_all_ranks};
        Rows<WaitState> wait_states = split_rank(input);
        input.often_stalled = often_stalled(trace, rank, wait_states);
        if (!input.often_stalled.empty() && !partners.lacks_answers()) {
          wait_states = split_rank(input);
        }
        return wait_states;
      });
  for (const Rank rank : trace.local_ranks()) {
    split.unknown += unknown_time(trace.ranks[rank].calls, split.wait_states[rank]);
  }
  split.unknown = exchange.sum(split.unknown);
  return split;
}

}  // namespace landfall::analysis
