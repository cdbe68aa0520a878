#include "analysis/delays/intervals.hpp"

#include <algorithm>

#include "analysis/code/stretches.hpp"
#include "analysis/effort.hpp"
#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"
#include "analysis/statistics/tracer_time.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// A part with more calls is sampled at this many moments: thousands of ranks may wait for one.
constexpr std::size_t most_calls_in_part = 128;

IdRange<WaitId> last_few(IdRange<WaitId> ids) {
  return {WaitId(ids.last.index() - std::min(ids.size(), short_search)), ids.last};
}

/// The last few waits that overlap `range`, on the thread of `call`.
IdRange<WaitId> waits_within(const WaitsOfRank& waits, CallId call, TimeRange range) {
  const IdRange<WaitId> all = last_few(waits.ended_by(call, range.end));
  WaitId first = all.last;
  while (first != all.first && waits.range(first.previous()).end > range.begin) {
    first = first.previous();
  }
  return {first, all.last};
}

class TimesOfThread {
 public:
  TimesOfThread(const DelayInput& input, CallRef call)
      : trace_(input.trace),
        rank_(call.rank),
        process_(input.trace.ranks[call.rank]),
        thread_(process_.threads[process_.thread_of(call.id)]),
        losses_(input.cpu.losses[call.rank][process_.thread_of(call.id)]),
        start_(input.efficiency.ranks[call.rank].working.begin) {}

  void add(TimeRange range) {
    put({Origin::Kind::start_up}, range.overlap({Time::min() / 2, start_}));
    range = clipped(range, {start_, never});
    Duration unrecorded = range.length();
    for_each_seen(process_, thread_, range, [&](TimeRange part) {
      unrecorded -= part.length();
      add_recorded(part);
    });
    put({Origin::Kind::unrecorded}, unrecorded);
  }

  TimesByOrigin in_order() && {
    std::sort(times_.begin(), times_.end());
    std::size_t kept = 0;
    for (const auto& entry : times_) {
      if (kept > 0 && times_[kept - 1].first == entry.first) {
        times_[kept - 1].second += entry.second;
      } else {
        times_[kept++] = entry;
      }
    }
    times_.resize(kept);
    return std::move(times_);
  }

 private:
  void put(const Origin& origin, Duration time) {
    if (time > Duration::zero()) {
      times_.emplace_back(origin, time);
    }
  }

  CallSite site_of(CallId call) const {
    return thread_.calls.contains(call) ? call_site_of(trace_, {rank_, call}) : CallSite();
  }

  /// Books `time` of computing. `range` only decides how much of it went to waiting for a CPU.
  void add_computing(CallId before, CallId after, TimeRange range, Duration time) {
    const Duration tracers = tracers_part(process_, thread_, before, after, time);
    put({Origin::Kind::unrecorded}, tracers);
    time -= tracers;
    const Duration lost = losses_.empty()
                              ? Duration::zero()
                              : scaled(time, share(time_lost(losses_, range), range.length()));
    put({Origin::Kind::without_cpu}, lost);
    put({Origin::Kind::computing, site_of(before), site_of(after)}, time - lost);
  }

  void add_call(CallId call, TimeRange range, Duration time) {
    const Duration in_mpi = std::min(time, process_.calls.time_in_mpi(call, time));
    put({Origin::Kind::in_call, site_of(call)}, in_mpi);
    if (in_mpi < time) {
      add_computing(call, call, range, time - in_mpi);
    }
  }

  void add_recorded(TimeRange range) {
    const Calls& calls = process_.calls;
    const IdRange<CallId> ids = calls.overlapping(thread_.calls, range);
    if (ids.size() > most_calls_in_part) {
      add_moments(ids, range);
      return;
    }
    Time now = range.begin;
    for (const CallId call : ids) {
      const TimeRange inside = clipped(calls.range(call), range);
      add_computing(call.previous(), call, {now, inside.begin}, inside.begin - now);
      add_call(call, inside, inside.length());
      now = inside.end;
    }
    add_computing(ids.last.previous(), ids.last, {now, range.end}, range.end - now);
  }

  void add_moments(IdRange<CallId> ids, TimeRange range) {
    const Duration slice = range.length() / std::int64_t{most_calls_in_part};
    for (std::int64_t at = 0; at < std::int64_t{most_calls_in_part}; ++at) {
      const TimeRange part{range.begin + at * slice, range.begin + (at + 1) * slice};
      const Time moment = part.begin + slice / 2;
      const IdRange<CallId> found = process_.calls.overlapping(ids, {moment, moment});
      if (found.empty()) {
        add_computing(found.last.previous(), found.last, part, slice);
      } else {
        add_call(found.first, part, slice);
      }
    }
  }

  const Trace& trace_;
  Rank rank_;
  const Process& process_;
  const Thread& thread_;
  std::span<const CpuLoss> losses_;
  Time start_;
  TimesByOrigin times_;
};

/// What `own` has more of than `other`. Two ranks may do like work in different code, so the
/// excesses of each kind are scaled down to the difference of that kind's sums.
TimesByOrigin excess_of(const TimesByOrigin& own, const TimesByOrigin& other) {
  constexpr auto kinds = static_cast<std::size_t>(Origin::Kind::unexplained);
  const auto kind_of = [](const auto& entry) { return static_cast<std::size_t>(entry.first.kind); };
  std::array<Duration, kinds> net{};
  std::array<Duration, kinds> gross{};
  for (const auto& entry : other) {
    net.at(kind_of(entry)) -= entry.second;
  }
  TimesByOrigin excess;
  auto theirs = other.begin();
  for (auto entry : own) {
    net.at(kind_of(entry)) += entry.second;
    theirs = std::find_if(theirs, other.end(),
                          [&](const auto& one) { return one.first >= entry.first; });
    entry.second -=
        theirs != other.end() && theirs->first == entry.first ? theirs->second : Duration::zero();
    if (entry.second > Duration::zero()) {
      gross.at(kind_of(entry)) += entry.second;
      excess.push_back(entry);
    }
  }
  for (auto& entry : excess) {
    entry.second = scaled(entry.second, share(net.at(kind_of(entry)), gross.at(kind_of(entry))));
  }
  std::erase_if(excess, [](const auto& entry) { return entry.second <= Duration::zero(); });
  return excess;
}

}  // namespace

LastInStep last_in_step(const DelayInput& input, CallRef call, Rank other, Time time) {
  LastInStep last{.at_least = input.efficiency.working.begin};
  const WaitsOfRank waits = input.waits_of(call.rank);
  const IdRange<WaitId> all = waits.ended_by(call.id, time);
  const IdRange<WaitId> few = last_few(all);
  WaitId id = few.last;
  // A stall delays one of the two, and does not bring them into step.
  while (id != few.first && (waits[id.previous()].peer != other ||
                             waits.state(id.previous()).reason == Reason::stalled)) {
    id = id.previous();
  }
  if (id != all.first) {
    last.at_least = std::max(last.at_least, waits.range(id.previous()).end);
  }

  const Process& process = input.trace.ranks[call.rank];
  const Collectives& rows = process.collectives;
  const Dependencies dependencies(input.trace, input.matching, call.rank);
  const auto later = std::partition_point(rows.call.begin(), rows.call.end(), [&](CallId entered) {
    return process.calls.enter[entered] <= time && entered != call.id;
  });
  auto end = static_cast<std::size_t>(later - rows.call.begin());
  std::size_t found = 0;
  for (const std::size_t oldest = end - std::min(end, short_search);
       end > oldest && found < last.collectives.size(); --end) {
    const CollectiveId row(end - 1);
    if (process.calls.leave[rows.call[row]] < last.at_least) {
      break;
    }
    if (!rows.request[row].valid() && rows.call[row] != call.id &&
        (rows.shape[row] == CollectiveShape::barrier ||
         rows.shape[row] == CollectiveShape::all_to_all)) {
      last.collectives.at(found++) = std::min(time, dependencies.of(row).entered);
    }
  }
  return last;
}

Time start_of_interval(const LastInStep& a, const LastInStep& b) {
  const auto common = std::ranges::find_first_of(a.collectives, b.collectives);
  return std::max({a.at_least, b.at_least, common == a.collectives.end() ? Time() : *common});
}

TimesByOrigin times_within(const DelayInput& input, CallRef call, TimeRange range) {
  const WaitsOfRank waits = input.waits_of(call.rank);
  TimesOfThread times(input, call);
  for (const WaitId id : waits_within(waits, call.id, range)) {
    times.add(clipped({range.begin, waits.range(id).begin}, range));
    range.begin = waits.range(id).end;
  }
  times.add(range);
  return std::move(times).in_order();
}

Explanation explain_delay(const DelayInput& input, CallRef late, TimeRange interval,
                          const TimesByOrigin& of_waiting_rank) {
  const WaitsOfRank waits = input.waits_of(late.rank);
  const TimesByOrigin own = times_within(input, late, interval);
  Explanation explanation{excess_of(own, of_waiting_rank), waits_within(waits, late.id, interval),
                          interval};
  for (const WaitId id : explanation.earlier_waits) {
    explanation.waited += waits.range(id).overlap(interval);
  }
  if (input.cpu.is_crowded(late.rank)) {
    explanation.doubt = run_queue_of(input.trace, late).at_most(interval);
  }
  return explanation;
}

}  // namespace landfall::analysis
