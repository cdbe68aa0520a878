#include "analysis/replay/thread_needs.hpp"

#include <algorithm>

#include "analysis/code/stretch_samples.hpp"
#include "analysis/threads/team.hpp"
#include "analysis/thresholds.hpp"

namespace landfall::analysis::replay {
namespace {

using namespace model;

/// The thread's last call that begins and ends within `range`, unless that is a poll: those come
/// at their own pace. Invalid if there is none.
CallId last_call_within(const Trace& trace, Rank rank, const Thread& thread, TimeRange range) {
  const Calls& calls = trace.ranks[rank].calls;
  const IdRange<CallId> ids = calls.overlapping(thread.calls, range);
  const CallId last = ids.empty() ? CallId() : ids.last.previous();
  return last.valid() && calls.enter[last] > range.begin && calls.leave[last] <= range.end &&
                 !is_poll(trace.region_of({rank, last}))
             ? last
             : CallId();
}

}  // namespace

void add_waits_for_threads(const Trace& trace, Rank rank, TimeRange working,
                           std::vector<Need>& needs) {
  const Process& process = trace.ranks[rank];
  const Duration period = sampling_period(trace.run);
  std::vector<Need> more;
  const auto add_for_stretch = [&](const Thread& own, CallId before, TimeRange range) {
    for (const Thread& other : process.threads) {
      if (const CallId last =
              &other != &own ? last_call_within(trace, rank, other, range) : CallId();
          last.valid()) {
        // A need is met when a call is entered, so the call's own needs stand for its return.
        const auto first = std::ssize(more);
        more.push_back({.peer = rank, .index = last.index(), .hops = 0});
        more.insert(more.end(), std::ranges::lower_bound(needs, last, {}, &Need::call),
                    std::ranges::upper_bound(needs, last, {}, &Need::call));
        std::for_each(more.begin() + first, more.end(), [&](Need& need) {
          need.call = before;
          need.is_of_stretch = true;
        });
      }
    }
  };
  for (const Thread& thread : process.threads) {
    // Time without any sample counts as waiting too, since one record may hold several threads that
    // lived one after another.
    const auto at_own_pace = sampled_shares(
        trace, rank, thread, working,
        [&](const Sample& sample) { return waits_for_threads(trace.definitions, sample) ? 0 : 1; });
    for_each_stretch(
        trace, rank, thread, working, [&](CallId next, const StretchEnds& ends, TimeRange range) {
          const SampledShare& like = at_own_pace.at(ends);
          if (period > Duration::zero() && like.time > least_for_a_pattern * period &&
              !thread.samples.empty() && is_most(like.time - like.counted, like.time) &&
              !is_poll(trace.region_of({rank, next.previous()}))) {
            add_for_stretch(thread, next.previous(), range);
          }
        });
  }
  needs.insert(needs.end(), more.begin(), more.end());
  std::ranges::stable_sort(needs, {}, &Need::call);
}

}  // namespace landfall::analysis::replay
