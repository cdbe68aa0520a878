#include "model/outline.hpp"

namespace landfall::model {
namespace {

Process without_events(const Process& process, Gaps gaps) {
  return {process.name,
          process.placement,
          process.ending,
          process.other_threads,
          process.selected,
          process.recorded,
          process.clock_error,
          process.clock,
          process.peak_memory_bytes,
          process.call_cost,
          process.poll_cost,
          process.dropped,
          gaps};
}

}  // namespace

Trace outline_of(const Trace& trace) {
  Trace outline{.run = trace.run,
                .duration = trace.duration,
                .loaded = trace.loaded,
                .gap = trace.gap,
                .has_whole_run = trace.has_whole_run,
                .uncounted = trace.uncounted,
                .definitions = trace.definitions,
                .warnings = trace.warnings};
  outline.ranks.reserve(trace.ranks.size());
  for (const Rank rank : trace.ranks.ids()) {
    outline.ranks.push_back(without_events(trace.ranks[rank], trace.coverage(rank).gaps));
  }
  for (const Process& process : trace.other_processes) {
    outline.other_processes.push_back(without_events(process, {}));
  }
  return outline;
}

}  // namespace landfall::model
