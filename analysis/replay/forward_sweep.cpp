#include "analysis/replay/forward_sweep.hpp"

#include <algorithm>

#include "analysis/parallel.hpp"

namespace landfall::analysis::replay {

using namespace model;

ReplayThreads::ReplayThreads(const Trace& trace, const Graph& graph, Duration added_latency,
                             Slice slice, Clocks& clocks, OpenJoins& joins,
                             shards::Sweep<Token>& sweep, std::size_t position)
    : trace_(trace),
      graph_(graph),
      added_latency_(added_latency),
      clocks_(clocks),
      sweep_(sweep),
      replay_(static_cast<std::uint16_t>(position)),
      first_state_(trace.ranks.size()),
      joins_(joins) {
  joins.resize(graph.joins.size());
  clocks.remote_entries.resize(trace.ranks.size());
  clocks.joins.resize(graph.joins.size(), never);
  const std::vector<Rank> ranks = trace.local_ranks();
  states_.reserve(ranks.size());
  for (const Rank rank : ranks) {
    const RankGraph& own = graph.ranks[rank];
    RankSchedule& schedule = clocks.schedule[rank];
    clocks.remote_entries[rank].resize(own.remote_entries.size(), never);
    first_state_[rank] = ThreadStateId(states_.size());
    for (const Thread& thread : trace.ranks[rank].threads) {
      const auto after_cut = [&](std::size_t cut) {
        return std::clamp(own.needs[own.slicing.cuts[cut]].call.next(), thread.calls.first,
                          thread.calls.last);
      };
      const IdRange<CallId> calls{
          slice.index > 0 ? after_cut(slice.index - 1) : thread.calls.first,
          slice.index + 1 < slice.count ? after_cut(slice.index) : thread.calls.last};
      const std::span<const Need> needs = rows_from(own.needs, calls.first);
      ready_.push_back(states_.add(
          {.unentered = calls,
           .entries = schedule.lead_times.empty() ? nullptr : schedule.lead_times.data(),
           .needs = needs,
           .holds = schedule.holds.end() - std::ssize(needs),
           .signals = rows_from(own.signals, calls.first),
           .rank = rank}));
    }
  }
}

void ReplayThreads::run_ready_threads() {
  // The last to become ready goes first, while its neighbours' rows are in the cache.
  while (!ready_.empty()) {
    const ThreadStateId id = ready_.back();
    ready_.pop_back();
    prefetch_next_threads();
    ThreadState& state = states_[id];
    while (meets_its_needs(state, id) && !state.unentered.empty()) {
      enter_next_call(state);
    }
    for (; !state.followers.empty() && state.followers.top().first < state.unentered.first;
         state.followers.pop()) {
      ready_.push_back(state.followers.top().second);
    }
  }
}

/// A collective makes thousands of threads ready at once, whose rows have all left the cache.
inline void ReplayThreads::prefetch_next_threads() const {
  constexpr std::size_t ahead = 4;
  if (ready_.size() < 2 * ahead) {
    return;
  }
  const auto* later = reinterpret_cast<const char*>(&states_[ready_[ready_.size() - 2 * ahead]]);
  __builtin_prefetch(later);
  __builtin_prefetch(later + sizeof(ThreadState) - 1);
  const ThreadState& next = states_[ready_[ready_.size() - ahead]];
  __builtin_prefetch(next.needs.data());
  __builtin_prefetch(next.needs.data() + std::min(next.needs.size(), ahead));
  __builtin_prefetch(next.signals.data());
  if (next.entries != nullptr) {
    __builtin_prefetch(next.entries + next.unentered.first.index());
    __builtin_prefetch(next.entries + std::min(next.unentered.first.index() + 2 * ahead,
                                               std::size_t{next.unentered.last.index()}));
  }
}

inline void ReplayThreads::enter_next_call(ThreadState& state) {
  const CallId call = std::exchange(state.unentered.first, state.unentered.first.next());
  if (state.entries != nullptr) {
    Time& entry = state.entries[call.index()];
    entry = state.now += entry;
  }
  for (; !state.signals.empty() && state.signals.front().call == call;
       state.signals = state.signals.subspan(1)) {
    if (const Address to = state.signals.front().to; to.rank.valid()) {
      send(to, Token::remote_entry, state.now);
    } else {
      enter_join(OperationId(to.index), state.now);
    }
  }
}

/// If this returns false, the thread is made ready again once the open need is met.
inline bool ReplayThreads::meets_its_needs(ThreadState& state, ThreadStateId id) {
  for (const Need* need = nullptr; (need = state.open_need()) != nullptr;
       state.needs = state.needs.subspan(1), ++state.holds) {
    if (*state.holds) {
      const Time met = met_or_await(*need, state, id);
      if (met == never) {
        return false;
      }
      state.now = std::max(state.now, met + added_latency_ * need->hops);
    }
  }
  return true;
}

/// `never` while the need is open.
inline Time ReplayThreads::met_or_await(const Need& need, ThreadState& state, ThreadStateId id) {
  if (need.source == Need::Source::local_call) {
    const CallId call(need.index);
    ThreadStateId of_call = first_state_[need.peer];
    while (states_[of_call].unentered.last <= call) {
      of_call = of_call.next();
    }
    ThreadState& peer = states_[of_call];
    if (call < peer.unentered.first) {
      return peer.entries != nullptr ? peer.entries[need.index] : Time::zero();
    }
    peer.followers.emplace(call, id);
    return never;
  }
  const Time met = clocks_.met(state.rank, need);
  if (met == never && need.source == Need::Source::join && !std::exchange(state.is_at_join, true)) {
    state.next_at_join = std::exchange(joins_[OperationId(need.index)].waiting, id);
  }
  return met;
}

void ReplayThreads::take(Rank rank, const Token& token) {
  if (token.what == Token::part_of_join) {
    enter_join(OperationId(token.index), token.time);
  } else if (token.what == Token::join) {
    release_join(OperationId(token.index), token.time);
  } else {
    clocks_.remote_entries[rank][token.index] = token.time;
    for (ThreadStateId id = first_state_[rank];
         states_.ids().contains(id) && states_[id].rank == rank; id = id.next()) {
      const Need* need = states_[id].open_need();
      if (need != nullptr && need->source == Need::Source::remote_call &&
          need->index == token.index) {
        ready_.push_back(id);
      }
    }
  }
}

void ReplayThreads::send(Address to, Token::For what, Time time) {
  sweep_.send(to.rank, {what, replay_, to.index, time});
}

void ReplayThreads::enter_join(OperationId id, Time time) {
  OpenJoin& join = joins_[id];
  join.last = std::max(join.last, time);
  if (++join.parts < graph_.joins[id].parts) {
    return;
  }
  if (const auto shared = graph_.shared_joins.find(id); shared != graph_.shared_joins.end()) {
    if (const Address keeper = shared->second.keeper; keeper.rank.valid()) {
      return send(keeper, Token::part_of_join, join.last);
    }
    for (const Address other : shared->second.others) {
      send(other, Token::join, join.last);
    }
  }
  release_join(id, join.last);
}

void ReplayThreads::release_join(OperationId id, Time time) {
  clocks_.joins[id] = time;
  for (ThreadStateId waiting = std::exchange(joins_[id].waiting, {}); waiting.valid();
       waiting = states_[waiting].next_at_join) {
    states_[waiting].is_at_join = false;
    ready_.push_back(waiting);
  }
}

Time ReplayThreads::blocked_until(const ThreadState& state) const {
  const Need* need = state.open_need();
  return need == nullptr ? never : trace_.ranks[state.rank].calls.leave[need->call];
}

Time ReplayThreads::first_in_a_cycle() const {
  Time first = never;
  for (const ThreadState& state : states_) {
    first = std::min(first, blocked_until(state));
  }
  return first;
}

void ReplayThreads::break_cycle(Time first) {
  for (const ThreadStateId id : first == never ? IdRange<ThreadStateId>() : states_.ids()) {
    ThreadState& state = states_[id];
    if (blocked_until(state) != first) {
      continue;
    }
    if (std::exchange(state.is_at_join, false)) {
      ThreadStateId* link = &joins_[OperationId(state.needs.front().index)].waiting;
      while (*link != id) {
        link = &states_[*link].next_at_join;
      }
      *link = state.next_at_join;
    }
    *state.holds = false;
    ready_.push_back(id);
  }
}

std::vector<std::pair<Rank, Need>> ReplayThreads::open_needs() const {
  std::vector<std::pair<Rank, Need>> needs;
  for (const ThreadState& state : states_) {
    if (const Need* need = state.open_need()) {
      needs.emplace_back(state.rank, *need);
    }
  }
  return needs;
}

Time ReplayThreads::end_of(Rank rank, ThreadId thread) const {
  return states_[ThreadStateId(first_state_[rank].index() + std::size_t{thread.index()})].now;
}

void run_up_to_cycles(std::span<ReplayThreads> replays, shards::Sweep<Token>& sweep,
                      const shards::Exchange& exchange) {
  const auto start = [replays](std::size_t first, std::size_t end) {
    std::ranges::for_each(replays.subspan(first, end - first), &ReplayThreads::run_ready_threads);
  };
  // Without other shards there are no tokens, so the replays share nothing.
  exchange.is_alone() ? for_each_block(replays.size(), start) : start(0, replays.size());
  sweep.run([replays](Rank rank, const Token& token) {
    replays[token.replay].take(rank, token);
    replays[token.replay].run_ready_threads();
  });
}

}  // namespace landfall::analysis::replay
