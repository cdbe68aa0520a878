// A run of empty polls is one wait, together with the call that ends it.
#pragma once

#include <algorithm>

#include "analysis/assumptions.hpp"
#include "analysis/code/call_site.hpp"

namespace landfall::analysis {

/// Whether `call` and the one before it, on its thread, are polls of one wait.
[[gnu::always_inline]] inline bool follows_poll_closely(const model::Trace& trace,
                                                        model::CallRef call) {
  const model::Calls& calls = trace.ranks[call.rank].calls;
  return is_poll(trace.region_of(call)) &&
         is_poll(trace.region_of({call.rank, call.id.previous()})) &&
         calls.enter[call.id] - calls.leave[call.id.previous()] <= shortest_absence;
}

/// The first of the empty polls that led up to `call`, looking no further back than `earliest`.
[[gnu::always_inline]] inline model::CallId first_poll(const model::Trace& trace,
                                                       model::CallRef call,
                                                       model::CallId earliest) {
  const model::Process& process = trace.ranks[call.rank];
  if (!is_poll(trace.region_of(call))) {
    return call.id;
  }
  earliest = std::max(earliest, process.threads[process.thread_of(call.id)].calls.first);
  while (call.id > earliest && follows_poll_closely(trace, call)) {
    call.id = call.id.previous();
  }
  return call.id;
}

}  // namespace landfall::analysis
