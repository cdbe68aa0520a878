#include "analysis/delays/critical_path.hpp"

#include <numeric>
#include <unordered_map>

#include "analysis/ranges.hpp"
#include "analysis/recent_entries.hpp"
#include "analysis/statistics/tracer_time.hpp"
#include "shards/questions.hpp"
#include "shards/sweep.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// Beyond this many segments, no overlay could show them one by one.
constexpr std::size_t most_exact_segments = 1'000'000;

/// Adds up the path's time by call site, and by pair of neighbouring call sites.
class PieceTotals {
 public:
  void add(bool in_mpi, CallSite from, CallSite to, Duration time) {
    if (time <= Duration::zero()) {
      return;
    }
    recent_[{in_mpi, from, to}] += time;
  }

  /// The pieces of all shards. Collective.
  std::vector<PathPiece> longest_first(const shards::Exchange& exchange) && {
    const Totals totals = exchange.reduce(std::move(totals_), [](Totals& sum, const Totals& more) {
      for (const auto& [key, time] : more) {
        sum[key] += time;
      }
    });
    std::vector<PathPiece> pieces;
    pieces.reserve(totals.size());
    for (const auto& [key, time] : totals) {
      pieces.push_back({key.in_mpi, key.from, key.to, time});
    }
    std::sort(pieces.begin(), pieces.end(), [](const PathPiece& a, const PathPiece& b) {
      return std::tie(b.time, a.in_mpi, a.from, a.to) < std::tie(a.time, b.in_mpi, b.from, b.to);
    });
    return pieces;
  }

 private:
  struct Key {
    bool in_mpi = false;
    CallSite from;
    CallSite to;
    friend bool operator==(const Key&, const Key&) = default;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const {
      std::size_t hash = key.in_mpi ? 1 : 0;
      for (const CallSite site : {key.from, key.to}) {
        hash = (hash * 31 + site.region.index()) * 1021 + site.path.index();
      }
      return hash;
    }
  };
  using Totals = std::unordered_map<Key, Duration, Hash>;

  Totals totals_;
  RecentEntries<Totals> recent_{totals_};
};

/// How far back the path is known: it was on the thread of `call` at `time`.
struct PathHead {
  CallRef call;
  Time time{};
  std::size_t hops = 0;  ///< How often the path has returned to a rank that it had been on.
};

/// The part of the path that runs on this shard.
class Walk {
 public:
  Walk(const Trace& trace, const Matching& matching, const TimeSplit& split,
       const Efficiency& efficiency)
      : trace_(trace), matching_(matching), efficiency_(efficiency) {
    path_.segments.resize(trace.ranks.size());
    path_.by_rank.resize(trace.ranks.size());
    unvisited_.resize(trace.ranks.size());
    for (const Rank rank : trace.ranks.ids()) {
      for (const Thread& thread : trace.ranks[rank].threads) {
        unvisited_[rank].push_back(split.wait_states_in(rank, thread.calls));
      }
    }
  }

  /// Follows the path back along one thread. Returns where it goes on, or an invalid call.
  PathHead step(PathHead head) {
    const Rank rank = head.call.rank;
    const ThreadId thread = trace_.ranks[rank].thread_of(head.call.id);
    const Time earliest = efficiency_.ranks[rank].working.begin;
    const auto [wait, peer] = last_wait(rank, thread, {earliest, head.time});
    const Time begin = peer.valid() ? wait->range.end : std::min(earliest, head.time);
    add_segment(head, thread, {begin, head.time});
    return {peer, begin, head.hops};
  }

  /// Collective.
  CriticalPath finish(const shards::Exchange& exchange) && {
    for (Rows<TimeRange>& segments : path_.segments) {
      std::reverse(segments.begin(), segments.end());
    }
    shards::share_by_rank(exchange, trace_, path_.by_rank);
    path_.length = std::reduce(path_.by_rank.begin(), path_.by_rank.end());
    path_.tracer_pauses = exchange.sum(path_.tracer_pauses);
    path_.unknown = exchange.sum(path_.unknown);
    path_.profile = exchange.sum(std::move(path_.profile));
    path_.pieces = std::move(pieces_).longest_first(exchange);
    return std::move(path_);
  }

 private:
  /// The thread's last wait for a peer that ended within `range`, and where that peer was then.
  /// No wait is used twice, so clocks that disagree cannot lead the walk in a circle.
  std::pair<const WaitState*, CallRef> last_wait(Rank rank, ThreadId thread, TimeRange range) {
    std::span<const WaitState>& wait_states = unvisited_[rank][thread];
    while (!wait_states.empty() && wait_states.back().range.end > range.begin) {
      const WaitState& state = wait_states.back();
      wait_states = wait_states.first(wait_states.size() - 1);
      if (state.reason == Reason::unknown) {
        path_.unknown +=
            trace_.ranks[rank].calls.time_in_mpi(state.call, state.range.overlap(range));
      }
      if (state.range.end > range.end || !is_wait_for_peer(state.reason)) {
        continue;
      }
      if (const CallRef peer = peer_of({trace_, matching_, rank}, state).call; peer.valid()) {
        return {&state, peer};
      }
    }
    return {};
  }

  void add_segment(PathHead& head, ThreadId thread_id, TimeRange range) {
    if (range.length() <= Duration::zero()) {
      return;
    }
    const CallRef near = head.call;
    path_.by_rank[near.rank] += range.length();
    Rows<TimeRange>& segments = path_.segments[near.rank];
    const Duration unseen_gap = efficiency_.working.length() / most_exact_segments;
    if (!segments.empty() &&
        segments.back().begin - range.end <=
            (++head.hops > most_exact_segments ? unseen_gap : Duration::zero())) {
      segments.back().begin = range.begin;
    } else {
      segments.push_back(range);
    }

    const Process& process = trace_.ranks[near.rank];
    const Thread& thread = process.threads[thread_id];
    path_.profile.add(samples_in(thread, range));
    if (thread.pauses.empty()) {
      add_pieces(near, thread, range);
    } else {
      path_.tracer_pauses += time_within(thread.pauses, range);
      for_each_outside(thread.pauses, range,
                       [&](TimeRange part) { add_pieces(near, thread, part); });
    }
  }

  /// `near` is a call of the thread, and usually the one at the end of `range`.
  void add_pieces(CallRef near, const Thread& thread, TimeRange range) {
    const Calls& calls = trace_.ranks[near.rank].calls;
    const auto site_of = [&](CallId call) {
      return thread.calls.contains(call) ? call_site_of(trace_, {near.rank, call}) : CallSite{};
    };
    const auto add_outside = [&](CallId before, CallId after, Duration time) {
      const Duration tracers = tracers_part(trace_.ranks[near.rank], thread, before, after, time);
      path_.tracer_pauses += tracers;
      pieces_.add(false, site_of(before), site_of(after), time - tracers);
    };
    // The first call that begins at or after the end of the range.
    CallId next =
        calls.enter[near.id] == range.end ? near.id : calls.overlapping(thread.calls, range).last;
    for (Time time = range.end; time > range.begin; next = next.previous()) {
      if (next == thread.calls.first) {
        pieces_.add(false, CallSite{}, site_of(next), time - range.begin);
        return;
      }
      const CallId call = next.previous();
      const CallSite site = site_of(call);
      const TimeRange rest{range.begin, time};
      add_outside(call, next, rest.overlap({calls.leave[call], never}));
      const Duration inside = calls.range(call).overlap(rest);
      const Duration in_mpi = calls.time_in_mpi(call, inside);
      pieces_.add(true, site, site, in_mpi);
      add_outside(call, call, inside - in_mpi);
      time = std::min(time, calls.enter[call]);
    }
  }

  const Trace& trace_;
  const Matching& matching_;
  const Efficiency& efficiency_;
  Column<Rank, Column<ThreadId, std::span<const WaitState>>> unvisited_;
  CriticalPath path_;
  PieceTotals pieces_;
};

/// The call that a process entered last, up to `end`.
CallId last_call(const Process& process, Time end) {
  CallId last;
  for (const Thread& thread : process.threads) {
    const IdRange<CallId> calls = process.calls.overlapping(thread.calls, {Time::min(), end});
    if (!calls.empty() &&
        (!last.valid() || process.calls.enter[calls.last.previous()] > process.calls.enter[last])) {
      last = calls.last.previous();
    }
  }
  return last;
}

}  // namespace

CriticalPath find_critical_path(const Trace& trace, const Matching& matching,
                                const TimeSplit& split, const Efficiency& efficiency,
                                const shards::Exchange& exchange) {
  const Time end = efficiency.working.end;
  CallRef last;
  for (const Rank rank : trace.local_ranks()) {
    if (!last.valid() && efficiency.ranks[rank].working.end == end) {
      last = {rank, last_call(trace.ranks[rank], end)};
    }
  }
  // An invalid rank sorts last.
  last = exchange.reduce(last.valid() ? last : CallRef(),
                         [](CallRef& lowest, CallRef other) { lowest = std::min(lowest, other); });

  Walk walk(trace, matching, split, efficiency);
  shards::Sweep<PathHead> sweep(exchange, trace);
  if (last.valid() && trace.is_local(last.rank)) {
    sweep.send(last.rank, {last, end});
  }
  sweep.run([&](Rank /*rank*/, PathHead head) {
    if (const PathHead next = walk.step(head); next.call.valid()) {
      sweep.send(next.call.rank, next);
    }
  });
  return std::move(walk).finish(exchange);
}

}  // namespace landfall::analysis
