#include "analysis/replay/replay.hpp"

#include <algorithm>

#include "analysis/code/stretches.hpp"
#include "analysis/parallel.hpp"
#include "analysis/replay/forward_sweep.hpp"

namespace landfall::analysis::replay {
namespace {

using namespace model;

/// The entry of MPI_Finalize, or else the end of the record.
Time end_of_work(const Trace& trace, Rank rank, Time measured, const Clocks& clocks,
                 const Runners& runners) {
  const Process& process = trace.ranks[rank];
  for (const Thread& thread : process.threads) {
    for (const CallId call : process.calls.overlapping(thread.calls, {measured, measured})) {
      if (trace.region_of({rank, call}).role == CallRole::finalize) {
        return clocks.entry({rank, call});
      }
    }
  }
  const ThreadId main = main_thread_of(process);
  return runners.end_of(rank, main) + clocks.schedule[rank].last_work[main] + measured -
         process.calls.leave[process.threads[main].calls.last.previous()];
}

/// Advances the `clocks` of each of `fixes` in one sweep, and returns the times that the run takes.
/// Collective.
std::vector<Duration> run_together(const Trace& trace, const Analysis& analysis, const Graph& graph,
                                   std::span<const Fix> fixes, std::span<Clocks> clocks,
                                   const shards::Exchange& exchange) {
  shards::Sweep<Token> sweep(exchange, trace);
  std::vector<Runners> replays;
  for (std::size_t at = 0; at < fixes.size(); ++at) {
    replays.emplace_back(trace, graph, fixes[at].what_if.added_latency, clocks[at], sweep, at);
  }
  for (bool has_cycles = true; std::exchange(has_cycles, false);) {
    run_up_to_cycles(replays, sweep, exchange);
    for (Runners& replay : replays) {
      has_cycles |= replay.break_cycle(exchange);
    }
  }
  std::vector<Duration> times;
  for (std::size_t at = 0; at < fixes.size(); ++at) {
    Time last{};
    for (const Rank rank : trace.local_ranks()) {
      if (const TimeRange working = analysis.efficiency.ranks[rank].working;
          working.length() > Duration::zero()) {
        last = std::max(last, end_of_work(trace, rank, working.end, clocks[at], replays[at]));
      }
    }
    times.push_back(
        std::max(Duration::zero(), -exchange.least(-last) - analysis.efficiency.working.begin));
  }
  return times;
}

/// How many replays' clocks a shard holds at once. Collective.
std::size_t replays_in_a_sweep(const Trace& trace, const Graph& graph,
                               const shards::Exchange& exchange) {
  constexpr std::size_t most_times = (640U << 20) / sizeof(Time);
  std::size_t times = 1;
  for (const Rank rank : trace.local_ranks()) {
    times += trace.ranks[rank].calls.size() + graph.ranks[rank].remote_entries.size();
  }
  return exchange.least(std::max<std::size_t>(most_times / times, 1));
}

}  // namespace

Replay::Replay(const Trace& trace, const Analysis& analysis, const Graph& graph, const Fix& fix,
               const Progress& progress, const shards::Exchange& exchange)
    : graph_(graph),
      clocks_{schedule_of(trace, analysis, graph, fix, progress, exchange)},
      time_(run_together(trace, analysis, graph, {&fix, 1}, {&clocks_, 1}, exchange).front()) {}

Duration Replay::waiting_in(CallRef call) const {
  const std::vector<Need>& needs = graph_.ranks[call.rank].needs;
  const std::size_t first = needs.size() - rows_from(needs, call.id).size();
  Duration longest{};
  for (std::size_t at = first; at < needs.size() && needs[at].call == needs[first].call; ++at) {
    if (clocks_.schedule[call.rank].holds[at] && !needs[at].is_of_stretch) {
      longest = std::max(
          longest, clocks_.met(call.rank, needs[at]) - clocks_.entry({call.rank, needs[at].call}));
    }
  }
  return longest;
}

std::vector<Duration> times_with(const Trace& trace, const Analysis& analysis, const Graph& graph,
                                 std::span<const Fix> fixes, const Progress& progress,
                                 const shards::Exchange& exchange) {
  std::vector<Duration> times;
  for (const std::size_t most = replays_in_a_sweep(trace, graph, exchange); !fixes.empty();) {
    const std::span<const Fix> together = fixes.first(std::min(most, fixes.size()));
    fixes = fixes.subspan(together.size());
    std::vector<Clocks> clocks;
    for (const Fix& fix : together) {
      clocks.push_back({schedule_of(trace, analysis, graph, fix, progress, exchange)});
    }
    std::ranges::copy(run_together(trace, analysis, graph, together, clocks, exchange),
                      std::back_inserter(times));
  }
  return times;
}

std::vector<std::pair<Rank, Need>> needs_never_met(const Trace& trace, const Graph& graph,
                                                   const shards::Exchange& exchange) {
  Clocks clocks{Schedule(trace.ranks.size())};
  for_each_rank(trace, {}, replaying, [&](Rank rank) {
    for (const Need& need : graph.ranks[rank].needs) {
      clocks.schedule[rank].holds.push_back(need.kind != Need::Kind::progress);
    }
  });
  shards::Sweep<Token> sweep(exchange, trace);
  Runners runners(trace, graph, {}, clocks, sweep, 0);
  run_up_to_cycles({&runners, 1}, sweep, exchange);
  return runners.open_needs();
}

}  // namespace landfall::analysis::replay
