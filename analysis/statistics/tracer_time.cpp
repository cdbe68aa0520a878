#include "analysis/statistics/tracer_time.hpp"

#include <algorithm>

#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis {

using namespace model;

namespace {

/// No more than `most`, whatever the count in a garbled trace.
Duration cost_of_polls(Duration each, double count, Duration most) {
  return in_seconds(each) * count < in_seconds(most) ? scaled(each, count)
                                                     : std::max(most, Duration::zero());
}

}  // namespace

void TracerTime::limit_to(Duration in_mpi, Duration outside_mpi) {
  const Duration possible = std::min(inside, in_mpi) + std::min(outside(), outside_mpi);
  inside = std::min(inside, in_mpi);
  calls = std::min(possible, scaled(calls, share(possible, calls + polls)));
  polls = possible - calls;
}

TracerTime& TracerTime::operator+=(const TracerTime& other) {
  pauses += other.pauses;
  calls += other.calls;
  polls += other.polls;
  inside += other.inside;
  return *this;
}

Duration tracers_part(const Process& process, const Thread& thread, CallId before, CallId after,
                      Duration time) {
  if (time <= Duration::zero() || !thread.calls.contains(before) || !thread.calls.contains(after)) {
    return {};
  }
  const Calls& calls = process.calls;
  Duration cost = process.call_cost.outside;
  Duration whole = calls.enter[after] - calls.leave[before];
  if (const Fold* fold = before == after ? calls.fold_of(before) : nullptr) {
    whole = calls.range(before).length() - fold->inside;
    cost = cost_of_polls(process.poll_cost.outside, static_cast<double>(fold->count), whole);
  }
  return cost >= whole ? std::min(time, cost) : scaled(time, share(cost, whole));
}

TracerTime tracer_time(const Process& process, const Thread& thread, TimeRange range) {
  TracerTime time{.pauses = time_within(thread.pauses, range)};
  const Calls& calls = process.calls;
  const IdRange<CallId> ids = calls.overlapping(thread.calls, range);
  const std::span<const Fold> folds = calls.folds_in(ids);
  const auto plain_calls = static_cast<Duration::rep>(ids.size() - folds.size());
  time.inside = process.call_cost.inside * plain_calls;
  time.calls = time.inside + process.call_cost.outside * plain_calls;
  for (const Fold& fold : folds) {
    const TimeRange whole = calls.range(fold.call);
    const Duration part = whole.overlap(range);
    const Duration in_polls = fold.inside_of(part, whole.length());
    const double count = static_cast<double>(fold.count) * share(part, whole.length());
    const Duration inside = cost_of_polls(process.poll_cost.inside, count, in_polls);
    time.inside += inside;
    time.polls += inside + tracers_part(process, thread, fold.call, fold.call, part - in_polls);
  }
  return time;
}

}  // namespace landfall::analysis
