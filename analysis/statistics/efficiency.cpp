#include "analysis/statistics/efficiency.hpp"

#include "analysis/code/stretches.hpp"
#include "analysis/hangs/endings.hpp"
#include "analysis/matching/peers.hpp"
#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// No core copies faster, in bytes a second. A call that completes a message sooner than this
/// allows has only noticed it: the data had moved before.
constexpr double fastest_rate = 50e9;
/// Bounds the cost of a request that stays in flight across many calls.
constexpr std::uint32_t most_calls_in_flight = 16;

RankTime time_of(const Process& process, const Thread& thread, TimeRange working) {
  const Calls& calls = process.calls;
  RankTime time{.working = working};
  for (const CallId call : calls.overlapping(thread.calls, working)) {
    time.in_mpi += calls.range(call).overlap(working);
  }
  for (const Fold& fold : calls.folds_in(thread.calls)) {
    const TimeRange whole = calls.range(fold.call);
    time.in_mpi -= whole.overlap(working) - fold.inside_of(whole.overlap(working), whole.length());
  }

  const std::vector<TimeRange> unseen = unseen_ranges(process, thread);
  for (const TimeRange range : touching(unseen, working)) {
    for (const CallId call : calls.overlapping(thread.calls, range)) {
      const Duration part = calls.range(call).overlap(clipped(range, working));
      time.in_mpi -= calls.time_in_mpi(call, part);
    }
  }
  time.in_mpi = std::max(time.in_mpi, Duration::zero());
  const Duration outside =
      std::max(working.length() - time_within(unseen, working) - time.in_mpi, Duration::zero());
  time.tracer = tracer_time(process, thread, working);
  time.tracer.limit_to(time.in_mpi, outside);
  time.computing = outside - time.tracer.outside();
  time.in_mpi -= time.tracer.inside;
  return time;
}

RankTime time_of(const Process& process, TimeRange working) {
  return process.calls.size() == 0
             ? RankTime()
             : time_of(process, process.threads[main_thread_of(process)], working);
}

/// Whether the thread that posted a request spent most of the time up to `moved` outside MPI.
bool computed_until(const Process& process, RequestId id, Time moved) {
  const Calls& calls = process.calls;
  const CallId posting = process.requests.posted_in[id];
  const std::size_t last =
      std::min<std::size_t>(process.threads[process.thread_of(posting)].calls.last.index(),
                            std::size_t{posting.index()} + most_calls_in_flight);
  TimeRange flight{calls.enter[posting], moved};
  Duration inside{};
  for (const CallId call : IdRange<CallId>{posting, CallId(last)}) {
    inside += calls.range(call).overlap(flight);
  }
  if (last - posting.index() == most_calls_in_flight && calls.leave[CallId(last - 1)] < moved) {
    // Too many calls to add up: judge by the last ones instead, since the first ones only post.
    const IdRange<CallId> thread = process.threads[process.thread_of(posting)].calls;
    const IdRange<CallId> during = calls.overlapping(thread, flight);
    const CallId first(during.last.index() - most_calls_in_flight);
    flight.begin = calls.enter[first];
    inside = {};
    for (const CallId call : IdRange<CallId>{first, during.last}) {
      inside += calls.range(call).overlap(flight);
    }
  }
  return 2 * inside < flight.length();
}

/// Gives the time at which a peer's request completed.
using Completions = Peers<RequestId, Time>;

bool moved_while_computing(const Process& process, RequestId id, RequestRef partner,
                           Completions& peers) {
  const Requests& requests = process.requests;
  if (requests.traits[id].kind == RequestKind::send) {
    // A send's own completion says little, for a buffered one is complete before it has left.
    const Time received = peers.ask(partner.rank, partner.id).value_or(never);
    if (received < requests.completed[id] || requests.traits[id].mode == SendMode::buffered) {
      const Thread& thread = process.threads[process.thread_of(requests.posted_in[id])];
      if (received != never && !process.calls.running_at(thread.calls, received).valid()) {
        return computed_until(process, id, received);
      }
    }
  }
  const Time completed = requests.completed[id];
  const CallId call = requests.completed_in[id];
  const bool only_noticed = !call.valid() || completed - process.calls.enter[call] <
                                                 time_to_move(requests.bytes[id], fastest_rate);
  return only_noticed && computed_until(process, id, completed);
}

Overlap overlap_of(const Trace& trace, const Matching& matching, Rank rank, Completions& peers) {
  const Requests& requests = trace.ranks[rank].requests;
  Overlap overlap;
  for (const RequestId id : requests.ids()) {
    const RequestTraits traits = requests.traits[id];
    if (matching.eager_limit.is_exceeded_by(requests.bytes[id]) && !traits.blocking &&
        traits.timing != Timing::reported && matching.partner[rank][id].valid()) {
      overlap.bytes += requests.bytes[id];
      if (moved_while_computing(trace.ranks[rank], id, matching.partner_of(trace, {rank, id}),
                                peers)) {
        overlap.overlapped_bytes += requests.bytes[id];
      }
    }
  }
  return overlap;
}

}  // namespace

TimeRange working_range(const Trace& trace, const Process& process) {
  TimeRange working = clipped(process.recorded, trace.loaded);
  for (const CallId call : process.calls.ids()) {
    const CallRole role = trace.definitions.regions[process.calls.region[call]].role;
    if (role == CallRole::init) {
      working.begin = std::max(working.begin, process.calls.leave[call]);
    } else if (role == CallRole::finalize) {
      working.end = std::min(working.end, process.calls.enter[call]);
    }
  }
  return {working.begin, std::max(working.begin, working.end)};
}

std::optional<PopEfficiencies> pop_of(std::span<const RankTime> ranks) {
  double total = 0;
  double counted = 0;
  Duration most{};
  Duration length{};
  for (const RankTime& time : ranks) {
    if (time.working.length() > Duration::zero()) {
      total += in_seconds(time.computing);
      ++counted;
      most = std::max(most, time.computing);
      length = std::max(length, time.computing + time.in_mpi);
    }
  }
  if (length == Duration::zero()) {
    return std::nullopt;
  }
  const double balance = most.count() > 0 ? std::min(1.0, total / counted / in_seconds(most)) : 1;
  return PopEfficiencies{balance * share(most, length), balance, share(most, length)};
}

Column<Rank, RankTime> times_within(const Trace& trace, const Efficiency& whole, TimeRange part,
                                    const Progress& progress, const shards::Exchange& exchange) {
  Column<Rank, RankTime> times(trace.ranks.size());
  for_each_rank(trace, progress, "Measuring efficiency", [&](Rank rank) {
    times[rank] = time_of(trace.ranks[rank], clipped(whole.ranks[rank].working, part));
  });
  shards::share_by_rank(exchange, trace, times);
  return times;
}

std::optional<double> Overlap::achieved() const {
  if (bytes == 0) {
    return std::nullopt;
  }
  return static_cast<double>(overlapped_bytes) / static_cast<double>(bytes);
}

Overlap& Overlap::operator+=(const Overlap& other) {
  bytes += other.bytes;
  overlapped_bytes += other.overlapped_bytes;
  return *this;
}

Efficiency find_working_ranges(const Trace& trace, const Progress& progress,
                               const shards::Exchange& exchange) {
  Efficiency efficiency;
  efficiency.ranks.resize(trace.ranks.size());
  for_each_rank(trace, progress, "Measuring efficiency", [&](Rank rank) {
    if (const Process& process = trace.ranks[rank]; process.calls.size() > 0) {
      efficiency.ranks[rank].working = working_range(trace, process);
    }
  });
  shards::share_by_rank(exchange, trace, efficiency.ranks);
  TimeRange all{never, Time::zero()};
  for (const RankTime& time : efficiency.ranks) {
    if (time.working.begin < time.working.end) {
      all = {std::min(all.begin, time.working.begin), std::max(all.end, time.working.end)};
    }
  }
  efficiency.working = all.begin < all.end ? all : TimeRange{};
  return efficiency;
}

Efficiency measure_efficiency(const Trace& trace, const Matching& matching,
                              const Progress& progress, const shards::Exchange& exchange) {
  Efficiency efficiency = find_working_ranges(trace, progress, exchange);
  efficiency.ranks = times_within(trace, efficiency, all_time, progress, exchange);
  const Column<Rank, Overlap> overlaps = for_each_rank_asking<RequestId>(
      trace, exchange, progress, "Measuring overlap",
      [&](Rank rank, RequestId id) { return trace.ranks[rank].requests.completed[id]; },
      [&](Rank rank, Completions& peers) { return overlap_of(trace, matching, rank, peers); });

  for (const Overlap& of_rank : overlaps) {
    efficiency.overlap += of_rank;
  }
  efficiency.overlap = exchange.sum(efficiency.overlap);
  efficiency.pop = trace.is_gap_loaded() ? std::nullopt : pop_of(efficiency.ranks);
  efficiency.unrecorded_ends =
      ranks_with_unrecorded_ends(trace, efficiency.working.length(), exchange);
  return efficiency;
}

}  // namespace landfall::analysis
