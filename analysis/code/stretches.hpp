// A stretch is the time between two MPI calls of one thread. This says which thread stands for a
// rank, and which parts of its stretches the trace shows.
#pragma once

#include <utility>
#include <vector>

#include "analysis/code/call_site.hpp"
#include "analysis/ranges.hpp"

namespace landfall::analysis {

/// The first thread, unless another makes over ten times as many calls. Invalid if there is none.
model::ThreadId main_thread_of(const model::Process& process);

/// When a thread's program was not seen: the tracer's pauses, and the times with recording off.
std::vector<model::TimeRange> unseen_ranges(const model::Process& process,
                                            const model::Thread& thread);

/// Calls `visit(model::TimeRange)` with each piece of `range` that those leave.
template <class Visit>
void for_each_seen(const model::Process& process, const model::Thread& thread,
                   model::TimeRange range, Visit visit) {
  for_each_outside(process.recording_off, range, [&](model::TimeRange recorded) {
    for_each_outside(thread.pauses, recorded, visit);
  });
}

inline model::Duration time_seen(const model::Process& process, const model::Thread& thread,
                                 model::TimeRange range) {
  model::Duration time{};
  for_each_seen(process, thread, range, [&](model::TimeRange part) { time += part.length(); });
  return time;
}

/// Stretches are alike if they lie between the same two calls.
using StretchEnds = std::pair<CallSite, CallSite>;

/// `next` must not be the first call of its thread.
inline model::TimeRange stretch_before(const model::Calls& calls, model::CallId next) {
  return {calls.leave[next.previous()], calls.enter[next]};
}

/// Calls `visit(model::CallId next, const StretchEnds&, model::TimeRange)` in order, for each of
/// the thread's stretches that lies within `window`.
template <class Visit>
void for_each_stretch(const model::Trace& trace, model::Rank rank, const model::Thread& thread,
                      model::TimeRange window, Visit visit) {
  for (const model::CallId next : thread.calls) {
    if (next == thread.calls.first) {
      continue;
    }
    const model::TimeRange range = stretch_before(trace.ranks[rank].calls, next);
    if (range.begin >= window.begin && range.end <= window.end) {
      const StretchEnds ends(call_site_of(trace, {rank, next.previous()}),
                             call_site_of(trace, {rank, next}));
      visit(next, ends, range);
    }
  }
}

}  // namespace landfall::analysis
