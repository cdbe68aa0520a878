#include "analysis/replay/replay.hpp"

#include <algorithm>
#include <queue>
#include <unordered_map>

#include "analysis/code/stretches.hpp"
#include "shards/sweep.hpp"

namespace landfall::analysis::replay {
namespace {

using namespace model;

/// A time, for a rank of another shard.
struct Token {
  enum class For : std::uint8_t { remote_entry, part_of_join, join };

  For what = For::remote_entry;
  std::uint32_t index = 0;
  Time time{};
};

/// Numbers the threads of all local ranks.
using RunnerId = Id<struct RunnerTag>;

/// How far one thread has come.
struct Runner {
  using Follower = std::pair<CallId, RunnerId>;

  Rank rank;
  IdRange<CallId> unentered;
  std::size_t next_need = 0;
  std::size_t next_signal = 0;
  Time now{};
  /// The threads that wait for it to enter a call, the earliest call on top.
  std::priority_queue<Follower, std::vector<Follower>, std::greater<>> followers;
};

/// The position of the first row from `call` on, in rows that are ordered by call.
template <class Row>
std::size_t first_row_from(const std::vector<Row>& rows, CallId call) {
  return static_cast<std::size_t>(std::ranges::lower_bound(rows, call, {}, &Row::call) -
                                  rows.begin());
}

class ForwardSweep {
 public:
  ForwardSweep(const Trace& trace, const Graph& graph, Duration added_latency, Clocks& clocks,
               const shards::Exchange& exchange)
      : trace_(trace),
        graph_(graph),
        added_latency_(added_latency),
        clocks_(clocks),
        exchange_(exchange),
        sweep_(exchange, trace),
        first_runner_(trace.ranks.size()),
        entered_(graph.joins.size()) {
    clocks.remote_entries.resize(trace.ranks.size());
    clocks.joins.resize(graph.joins.size(), never);
    for (const Rank rank : trace.local_ranks()) {
      const RankGraph& own = graph.ranks[rank];
      clocks.remote_entries[rank].resize(own.remote_entries.size(), never);
      first_runner_[rank] = RunnerId(runners_.size());
      for (const Thread& thread : trace.ranks[rank].threads) {
        ready_.push_back(
            runners_.add({rank, thread.calls, first_row_from(own.needs, thread.calls.first),
                          first_row_from(own.signals, thread.calls.first)}));
      }
    }
  }

  /// Collective.
  void run() {
    do {
      run_up_to_cycles();
    } while (break_cycle());
  }

  /// Collective.
  void run_up_to_cycles() {
    run_ready_threads();
    sweep_.run([this](Rank rank, const Token& token) {
      take(rank, token);
      run_ready_threads();
    });
  }

  std::vector<std::pair<Rank, Need>> open_needs() const {
    std::vector<std::pair<Rank, Need>> needs;
    for (const Runner& runner : runners_) {
      if (const Need* need = open_need(runner)) {
        needs.emplace_back(runner.rank, *need);
      }
    }
    return needs;
  }

  /// When the needs of the thread's last call were all met.
  Time end_of(Rank rank, ThreadId thread) const { return runners_[runner_of(rank, thread)].now; }

 private:
  RunnerId runner_of(Rank rank, ThreadId thread) const {
    return RunnerId(first_runner_[rank].index() + std::size_t{thread.index()});
  }

  void run_ready_threads() {
    while (!ready_.empty()) {
      const RunnerId id = ready_.front();
      ready_.pop_front();
      Runner& runner = runners_[id];
      while (meets_its_needs(id) && !runner.unentered.empty()) {
        enter_next_call(runner);
      }
      for (; !runner.followers.empty() && runner.followers.top().first < runner.unentered.first;
           runner.followers.pop()) {
        ready_.push_back(runner.followers.top().second);
      }
    }
  }

  void enter_next_call(Runner& runner) {
    const CallId call = std::exchange(runner.unentered.first, runner.unentered.first.next());
    Time& entry = clocks_.entry({runner.rank, call});
    entry = runner.now += entry;
    const std::vector<Signal>& signals = graph_.ranks[runner.rank].signals;
    for (; runner.next_signal < signals.size() && signals[runner.next_signal].call == call;
         ++runner.next_signal) {
      if (const Address to = signals[runner.next_signal].to; to.rank.valid()) {
        sweep_.send(to.rank, {Token::For::remote_entry, to.index, entry});
      } else {
        enter_join(OperationId(to.index), entry);
      }
    }
  }

  /// The need for which the thread's current call has still to wait; null if there is none.
  const Need* open_need(const Runner& runner) const {
    const std::vector<Need>& needs = graph_.ranks[runner.rank].needs;
    return runner.next_need < needs.size() && needs[runner.next_need].call < runner.unentered.first
               ? &needs[runner.next_need]
               : nullptr;
  }

  /// If this returns false, the thread is made ready again once the open need is met.
  bool meets_its_needs(RunnerId id) {
    Runner& runner = runners_[id];
    for (const Need* need = nullptr; (need = open_need(runner)) != nullptr; ++runner.next_need) {
      if (!clocks_.schedule[runner.rank].holds[runner.next_need]) {
        continue;
      }
      if (waits_for(*need, id)) {
        return false;
      }
      runner.now =
          std::max(runner.now, clocks_.met(runner.rank, *need) + added_latency_ * need->hops);
    }
    return true;
  }

  bool waits_for(const Need& need, RunnerId id) {
    if (need.source == Need::Source::local_call) {
      const CallId call(need.index);
      Runner& peer = runners_[runner_of(need.peer, trace_.ranks[need.peer].thread_of(call))];
      if (call >= peer.unentered.first) {
        peer.followers.emplace(call, id);
      }
      return call >= peer.unentered.first;
    }
    const bool is_open = clocks_.met(runners_[id].rank, need) == never;
    if (is_open && need.source == Need::Source::join) {
      at_join_[need.index].push_back(id);
    }
    return is_open;
  }

  void take(Rank rank, const Token& token) {
    if (token.what == Token::For::part_of_join) {
      enter_join(OperationId(token.index), token.time);
    } else if (token.what == Token::For::join) {
      release_join(OperationId(token.index), token.time);
    } else {
      clocks_.remote_entries[rank][token.index] = token.time;
      for (const ThreadId thread : trace_.ranks[rank].threads.ids()) {
        const Need* need = open_need(runners_[runner_of(rank, thread)]);
        if (need != nullptr && need->source == Need::Source::remote_call &&
            need->index == token.index) {
          ready_.push_back(runner_of(rank, thread));
        }
      }
    }
  }

  void enter_join(OperationId id, Time time) {
    Join& entered = entered_[id];
    entered = {entered.parts == 0 ? time : std::max(entered.measured, time), entered.parts + 1};
    if (entered.parts < graph_.joins[id].parts) {
      return;
    }
    if (const auto shared = graph_.shared_joins.find(id); shared != graph_.shared_joins.end()) {
      if (const Address keeper = shared->second.keeper; keeper.rank.valid()) {
        sweep_.send(keeper.rank, {Token::For::part_of_join, keeper.index, entered.measured});
        return;
      }
      for (const Address other : shared->second.others) {
        sweep_.send(other.rank, {Token::For::join, other.index, entered.measured});
      }
    }
    release_join(id, entered.measured);
  }

  void release_join(OperationId id, Time time) {
    clocks_.joins[id] = time;
    if (const auto waiting = at_join_.extract(id.index())) {
      ready_.insert(ready_.end(), waiting.mapped().begin(), waiting.mapped().end());
    }
  }

  /// Calls that all end at one instant can wait for each other. Those that ended first are let go.
  /// False if none is left. Collective.
  bool break_cycle() {
    const auto blocked_until = [this](const Runner& runner) {
      const Need* need = open_need(runner);
      return need == nullptr ? never : trace_.ranks[runner.rank].calls.leave[need->call];
    };
    Time first = never;
    for (const Runner& runner : runners_) {
      first = std::min(first, blocked_until(runner));
    }
    first = exchange_.least(first);
    for (const RunnerId id : first == never ? IdRange<RunnerId>() : runners_.ids()) {
      if (blocked_until(runners_[id]) == first) {
        clocks_.schedule[runners_[id].rank].holds[runners_[id].next_need] = false;
        ready_.push_back(id);
      }
    }
    return first != never;
  }

  const Trace& trace_;
  const Graph& graph_;
  Duration added_latency_;
  Clocks& clocks_;
  const shards::Exchange& exchange_;
  shards::Sweep<Token> sweep_;
  Column<RunnerId, Runner> runners_;
  Column<Rank, RunnerId> first_runner_;
  std::deque<RunnerId> ready_;
  Column<OperationId, Join> entered_;  ///< The parts of each join that have come, and the last.
  std::unordered_map<std::uint32_t, std::vector<RunnerId>> at_join_;
};

/// The entry of MPI_Finalize, or else the end of the record.
Time end_of_work(const Trace& trace, Rank rank, Time measured, const Clocks& clocks,
                 const ForwardSweep& sweep) {
  const Process& process = trace.ranks[rank];
  for (const Thread& thread : process.threads) {
    for (const CallId call : process.calls.overlapping(thread.calls, {measured, measured})) {
      if (trace.region_of({rank, call}).role == CallRole::finalize) {
        return clocks.entry({rank, call});
      }
    }
  }
  const ThreadId main = main_thread_of(process);
  return sweep.end_of(rank, main) + clocks.schedule[rank].last_work[main] + measured -
         process.calls.leave[process.threads[main].calls.last.previous()];
}

}  // namespace

Replay::Replay(const Trace& trace, const Analysis& analysis, const Graph& graph, const Fix& fix,
               const Progress& progress, const shards::Exchange& exchange)
    : graph_(graph), clocks_{schedule_of(trace, analysis, graph, fix, progress, exchange)} {
  ForwardSweep sweep(trace, graph, fix.what_if.added_latency, clocks_, exchange);
  sweep.run();
  Time last{};
  for (const Rank rank : trace.local_ranks()) {
    if (const TimeRange working = analysis.efficiency.ranks[rank].working;
        working.length() > Duration::zero()) {
      last = std::max(last, end_of_work(trace, rank, working.end, clocks_, sweep));
    }
  }
  time_ = std::max(Duration::zero(), -exchange.least(-last) - analysis.efficiency.working.begin);
}

Duration Replay::waiting_in(CallRef call) const {
  const std::vector<Need>& needs = graph_.ranks[call.rank].needs;
  const std::size_t first = first_row_from(needs, call.id);
  Duration longest{};
  for (std::size_t at = first; at < needs.size() && needs[at].call == needs[first].call; ++at) {
    if (clocks_.schedule[call.rank].holds[at] && !needs[at].is_of_stretch) {
      longest = std::max(
          longest, clocks_.met(call.rank, needs[at]) - clocks_.entry({call.rank, needs[at].call}));
    }
  }
  return longest;
}

std::vector<std::pair<Rank, Need>> needs_never_met(const Trace& trace, const Graph& graph,
                                                   const shards::Exchange& exchange) {
  Clocks clocks{Schedule(trace.ranks.size())};
  for (const Rank rank : trace.local_ranks()) {
    clocks.schedule[rank].lead_times.resize(trace.ranks[rank].calls.size());
    for (const Need& need : graph.ranks[rank].needs) {
      clocks.schedule[rank].holds.push_back(need.kind != Need::Kind::progress);
    }
  }
  ForwardSweep sweep(trace, graph, {}, clocks, exchange);
  sweep.run_up_to_cycles();
  return sweep.open_needs();
}

}  // namespace landfall::analysis::replay
