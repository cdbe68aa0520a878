#include "analysis/replay/forward_sweep.hpp"

#include <algorithm>

#include "analysis/parallel.hpp"

namespace landfall::analysis::replay {

using namespace model;

Runners::Runners(const Trace& trace, const Graph& graph, Duration added_latency, Slice slice,
                 Clocks& clocks, OpenJoins& joins, shards::Sweep<Token>& sweep,
                 std::size_t position)
    : trace_(trace),
      graph_(graph),
      added_latency_(added_latency),
      clocks_(clocks),
      sweep_(sweep),
      replay_(static_cast<std::uint16_t>(position)),
      first_runner_(trace.ranks.size()),
      joins_(joins) {
  joins.resize(graph.joins.size());
  clocks.remote_entries.resize(trace.ranks.size());
  clocks.joins.resize(graph.joins.size(), never);
  for (const Rank rank : trace.local_ranks()) {
    const RankGraph& own = graph.ranks[rank];
    RankSchedule& schedule = clocks.schedule[rank];
    clocks.remote_entries[rank].resize(own.remote_entries.size(), never);
    first_runner_[rank] = RunnerId(runners_.size());
    for (const Thread& thread : trace.ranks[rank].threads) {
      const auto after_cut = [&](std::size_t cut) {
        return std::clamp(own.needs[own.slicing.cuts[cut]].call.next(), thread.calls.first,
                          thread.calls.last);
      };
      const IdRange<CallId> calls{
          slice.index > 0 ? after_cut(slice.index - 1) : thread.calls.first,
          slice.index + 1 < slice.count ? after_cut(slice.index) : thread.calls.last};
      const std::span<const Need> needs = rows_from(own.needs, calls.first);
      ready_.push_back(runners_.add(
          {.unentered = calls,
           .entries = schedule.lead_times.empty() ? nullptr : schedule.lead_times.data(),
           .needs = needs,
           .holds = schedule.holds.end() - std::ssize(needs),
           .signals = rows_from(own.signals, calls.first),
           .rank = rank}));
    }
  }
}

void Runners::run_ready_threads() {
  // The last to become ready goes first, while its neighbours' rows are in the cache.
  while (!ready_.empty()) {
    const RunnerId id = ready_.back();
    ready_.pop_back();
    Runner& runner = runners_[id];
    while (meets_its_needs(runner, id) && !runner.unentered.empty()) {
      enter_next_call(runner);
    }
    for (; !runner.followers.empty() && runner.followers.top().first < runner.unentered.first;
         runner.followers.pop()) {
      ready_.push_back(runner.followers.top().second);
    }
  }
}

inline void Runners::enter_next_call(Runner& runner) {
  const CallId call = std::exchange(runner.unentered.first, runner.unentered.first.next());
  if (runner.entries != nullptr) {
    Time& entry = runner.entries[call.index()];
    entry = runner.now += entry;
  }
  for (; !runner.signals.empty() && runner.signals.front().call == call;
       runner.signals = runner.signals.subspan(1)) {
    if (const Address to = runner.signals.front().to; to.rank.valid()) {
      send(to, Token::remote_entry, runner.now);
    } else {
      enter_join(OperationId(to.index), runner.now);
    }
  }
}

/// If this returns false, the thread is made ready again once the open need is met.
inline bool Runners::meets_its_needs(Runner& runner, RunnerId id) {
  for (const Need* need = nullptr; (need = runner.open_need()) != nullptr;
       runner.needs = runner.needs.subspan(1), ++runner.holds) {
    if (*runner.holds) {
      const Time met = met_or_await(*need, runner, id);
      if (met == never) {
        return false;
      }
      runner.now = std::max(runner.now, met + added_latency_ * need->hops);
    }
  }
  return true;
}

/// `never` while the need is open.
inline Time Runners::met_or_await(const Need& need, Runner& runner, RunnerId id) {
  if (need.source == Need::Source::local_call) {
    const CallId call(need.index);
    RunnerId of_call = first_runner_[need.peer];
    while (runners_[of_call].unentered.last <= call) {
      of_call = of_call.next();
    }
    Runner& peer = runners_[of_call];
    if (call < peer.unentered.first) {
      return peer.entries != nullptr ? peer.entries[need.index] : Time::zero();
    }
    peer.followers.emplace(call, id);
    return never;
  }
  const Time met = clocks_.met(runner.rank, need);
  if (met == never && need.source == Need::Source::join &&
      !std::exchange(runner.is_at_join, true)) {
    runner.next_at_join = std::exchange(joins_[OperationId(need.index)].waiting, id);
  }
  return met;
}

void Runners::take(Rank rank, const Token& token) {
  if (token.what == Token::part_of_join) {
    enter_join(OperationId(token.index), token.time);
  } else if (token.what == Token::join) {
    release_join(OperationId(token.index), token.time);
  } else {
    clocks_.remote_entries[rank][token.index] = token.time;
    for (RunnerId id = first_runner_[rank];
         runners_.ids().contains(id) && runners_[id].rank == rank; id = id.next()) {
      const Need* need = runners_[id].open_need();
      if (need != nullptr && need->source == Need::Source::remote_call &&
          need->index == token.index) {
        ready_.push_back(id);
      }
    }
  }
}

void Runners::send(Address to, Token::For what, Time time) {
  sweep_.send(to.rank, {what, replay_, to.index, time});
}

void Runners::enter_join(OperationId id, Time time) {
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

void Runners::release_join(OperationId id, Time time) {
  clocks_.joins[id] = time;
  for (RunnerId waiting = std::exchange(joins_[id].waiting, {}); waiting.valid();
       waiting = runners_[waiting].next_at_join) {
    runners_[waiting].is_at_join = false;
    ready_.push_back(waiting);
  }
}

Time Runners::blocked_until(const Runner& runner) const {
  const Need* need = runner.open_need();
  return need == nullptr ? never : trace_.ranks[runner.rank].calls.leave[need->call];
}

Time Runners::first_in_a_cycle() const {
  Time first = never;
  for (const Runner& runner : runners_) {
    first = std::min(first, blocked_until(runner));
  }
  return first;
}

void Runners::break_cycle(Time first) {
  for (const RunnerId id : first == never ? IdRange<RunnerId>() : runners_.ids()) {
    Runner& runner = runners_[id];
    if (blocked_until(runner) != first) {
      continue;
    }
    if (std::exchange(runner.is_at_join, false)) {
      RunnerId* link = &joins_[OperationId(runner.needs.front().index)].waiting;
      while (*link != id) {
        link = &runners_[*link].next_at_join;
      }
      *link = runner.next_at_join;
    }
    *runner.holds = false;
    ready_.push_back(id);
  }
}

std::vector<std::pair<Rank, Need>> Runners::open_needs() const {
  std::vector<std::pair<Rank, Need>> needs;
  for (const Runner& runner : runners_) {
    if (const Need* need = runner.open_need()) {
      needs.emplace_back(runner.rank, *need);
    }
  }
  return needs;
}

Time Runners::end_of(Rank rank, ThreadId thread) const {
  return runners_[RunnerId(first_runner_[rank].index() + std::size_t{thread.index()})].now;
}

void run_up_to_cycles(std::span<Runners> replays, shards::Sweep<Token>& sweep,
                      const shards::Exchange& exchange) {
  const auto start = [replays](std::size_t first, std::size_t end) {
    std::ranges::for_each(replays.subspan(first, end - first), &Runners::run_ready_threads);
  };
  // Without other shards there are no tokens, so the replays share nothing.
  exchange.is_alone() ? for_each_block(replays.size(), start) : start(0, replays.size());
  sweep.run([replays](Rank rank, const Token& token) {
    replays[token.replay].take(rank, token);
    replays[token.replay].run_ready_threads();
  });
}

}  // namespace landfall::analysis::replay
