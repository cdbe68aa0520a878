#include "analysis/replay/replay.hpp"

#include <algorithm>
#include <deque>

#include "analysis/code/stretches.hpp"
#include "analysis/parallel.hpp"
#include "analysis/replay/forward_sweep.hpp"
#include "analysis/replay/slices.hpp"

namespace landfall::analysis::replay {
namespace {

using namespace model;

/// The entry of MPI_Finalize, or else the end of the record, from the start of the last slice.
Time end_of_work(const Trace& trace, Rank rank, Time measured, const Clocks& clocks,
                 const ReplayThreads& threads) {
  const Process& process = trace.ranks[rank];
  for (const Thread& thread : process.threads) {
    for (const CallId call : process.calls.overlapping(thread.calls, {measured, measured})) {
      if (trace.region_of({rank, call}).role == CallRole::finalize) {
        return clocks.entry({rank, call});
      }
    }
  }
  const ThreadId main = main_thread_of(process);
  return threads.end_of(rank, main) + clocks.schedule[rank].last_work[main] + measured -
         process.calls.leave[process.threads[main].calls.last.previous()];
}

/// The slices of some replays, which go through one sweep.
class SlicedReplays {
 public:
  SlicedReplays(const Trace& trace, const Graph& graph, const shards::Exchange& exchange)
      : trace_(trace), graph_(graph), exchange_(exchange), sweep_(exchange, trace) {}

  /// Collective.
  void add(Clocks& clocks, Duration added_latency) {
    const std::size_t count = prepare_slices(trace_, graph_, exchange_, clocks.schedule);
    ReplayThreads::OpenJoins& joins = joins_.emplace_back();
    for (std::size_t index = 0; index < count; ++index) {
      slices_.emplace_back(trace_, graph_, added_latency, Slice{index, count}, clocks, joins,
                           sweep_, slices_.size());
    }
    first_slices_.push_back(slices_.size());
  }

  /// Returns ReplayThreads::first_in_a_cycle for each slice, over all shards. Collective.
  std::vector<Time> run_up_to_cycles() {
    replay::run_up_to_cycles(slices_, sweep_, exchange_);
    std::vector<Time> firsts(slices_.size());
    std::ranges::transform(slices_, firsts.begin(), &ReplayThreads::first_in_a_cycle);
    return exchange_.reduce(std::move(firsts),
                            [](std::vector<Time>& all, const std::vector<Time>& more) {
                              std::ranges::transform(all, more, all.begin(), std::ranges::min);
                            });
  }

  /// Collective.
  void run() {
    for (bool has_cycles = true; std::exchange(has_cycles, false);) {
      const std::vector<Time> firsts = run_up_to_cycles();
      for (std::size_t at = 0; at < slices_.size(); ++at) {
        slices_[at].break_cycle(firsts[at]);
        has_cycles |= firsts[at] != never;
      }
    }
  }

  std::span<const ReplayThreads> slices_of(std::size_t replay) const {
    return {slices_.data() + first_slices_[replay], slices_.data() + first_slices_[replay + 1]};
  }

 private:
  const Trace& trace_;
  const Graph& graph_;
  const shards::Exchange& exchange_;
  shards::Sweep<Token> sweep_;
  std::deque<ReplayThreads::OpenJoins> joins_;
  std::vector<ReplayThreads> slices_;
  std::vector<std::size_t> first_slices_{0};
};

/// Advances the `clocks` of each of `fixes` in one sweep, and returns the times that the run takes.
/// Collective.
std::vector<Duration> run_together(const Trace& trace, const Analysis& analysis, const Graph& graph,
                                   std::span<const Fix> fixes, std::span<Clocks> clocks,
                                   const shards::Exchange& exchange) {
  SlicedReplays replays(trace, graph, exchange);
  for (std::size_t at = 0; at < fixes.size(); ++at) {
    replays.add(clocks[at], fixes[at].what_if.added_latency);
  }
  replays.run();

  std::vector<Duration> times;
  for (std::size_t at = 0; at < fixes.size(); ++at) {
    const std::span<const ReplayThreads> slices = replays.slices_of(at);
    Time last{};
    for (const Rank rank : trace.local_ranks()) {
      if (const TimeRange working = analysis.efficiency.ranks[rank].working;
          working.length() > Duration::zero()) {
        Time end = end_of_work(trace, rank, working.end, clocks[at], slices.back());
        const ThreadId main = main_thread_of(trace.ranks[rank]);
        for (const ReplayThreads& slice : slices.first(slices.size() - 1)) {
          end += slice.end_of(rank, main);
        }
        last = std::max(last, end);
      }
    }
    times.push_back(
        std::max(Duration::zero(), exchange.greatest(last) - analysis.efficiency.working.begin));
  }
  return times;
}

/// How many replays' clocks a shard holds at once. Collective.
std::size_t replays_in_a_sweep(const Trace& trace, const Graph& graph,
                               const shards::Exchange& exchange) {
  // Alone, there are no messages to share, and the slices of one replay occupy all threads.
  if (exchange.is_alone() && graph.slices >= most_slices / 4) {
    return 1;
  }
  // The clocks of the replays in one sweep may take 640 MiB on a shard.
  constexpr std::size_t most_times = (640U << 20) / sizeof(Time);
  std::size_t times = 1;
  for (const Rank rank : trace.local_ranks()) {
    times += trace.ranks[rank].calls.size() + graph.ranks[rank].remote_entries.size();
  }
  return exchange.least(std::clamp<std::size_t>(most_times / times, 1, UINT16_MAX / most_slices));
}

}  // namespace

Replay::Replay(const Trace& trace, const Analysis& analysis, const Graph& graph, const Fix& fix,
               const Progress& progress, const shards::Exchange& exchange)
    : graph_(graph),
      clocks_{Scheduler(trace, analysis, graph, {&fix, 1}, progress, exchange).next()},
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
  Scheduler scheduler(trace, analysis, graph, fixes, progress, exchange);
  for (const std::size_t most = replays_in_a_sweep(trace, graph, exchange); !fixes.empty();) {
    const std::span<const Fix> together = fixes.first(std::min(most, fixes.size()));
    fixes = fixes.subspan(together.size());
    std::vector<Clocks> clocks(together.size());
    for (Clocks& of_fix : clocks) {
      of_fix.schedule = scheduler.next();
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
    const std::vector<Need>& needs = graph.ranks[rank].needs;
    clocks.schedule[rank].holds.assign(needs.size(), true);
    for (std::size_t at = 0; at < needs.size(); ++at) {
      if (needs[at].kind == Need::Kind::progress) {
        clocks.schedule[rank].holds[at] = false;
      }
    }
  });
  SlicedReplays replays(trace, graph, exchange);
  replays.add(clocks, {});
  // The run would never come to the slices after the first that hangs.
  const std::vector<Time> firsts = replays.run_up_to_cycles();
  const auto hangs = std::ranges::find_if(firsts, [](Time first) { return first != never; });
  return hangs == firsts.end()
             ? std::vector<std::pair<Rank, Need>>()
             : replays.slices_of(0)[static_cast<std::size_t>(hangs - firsts.begin())].open_needs();
}

}  // namespace landfall::analysis::replay
