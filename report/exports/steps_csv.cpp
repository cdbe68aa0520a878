#include "report/exports/steps_csv.hpp"

#include "analysis/code/stretches.hpp"
#include "report/exports/csv_cells.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

/// Whatever is left of the step's length after these two was not recorded.
struct TimeInStep {
  Duration outside_mpi{};
  Parts in_mpi;
};

struct MainThread {
  Rank rank;
  ThreadId id;
  TimeRange working;
};

TimeInStep time_in_step(const Trace& trace, const TimeSplit& split, const MainThread& main,
                        TimeRange step) {
  const Process& process = trace.ranks[main.rank];
  const Thread& thread = process.threads[main.id];
  TimeInStep time;
  for_each_seen(process, thread, clipped(step, main.working), [&](TimeRange seen) {
    const IdRange<CallId> calls = process.calls.overlapping(thread.calls, seen);
    PartsCursor cursor(trace, split, main.rank, calls.first);
    for (const CallId call : calls) {
      time.in_mpi += cursor.parts_of(call, seen);
    }
    time.outside_mpi += seen.length();
  });
  time.outside_mpi -= time.in_mpi.total();
  return time;
}

}  // namespace

void write_steps_csv(const Trace& trace, const Analysis& analysis, Output& output,
                     const Progress& progress) {
  output.write(
      fmt::format("step,rank,begin_s,end_s,outside_mpi_s,unrecorded_s,{}\n", split_columns));
  if (!analysis.steps) {
    return;
  }
  std::vector<MainThread> threads;
  for (const Rank rank : trace.ranks.ids()) {
    if (const Process& process = trace.ranks[rank]; process.calls.size() > 0) {
      threads.push_back({rank, main_thread_of(process), working_range(trace, process)});
    }
  }
  const std::vector<TimeRange>& steps = analysis.steps->ranges;
  fmt::memory_buffer row;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    progress.step("Writing steps", static_cast<double>(index) / static_cast<double>(steps.size()));
    const TimeRange step = steps[index];
    for (const MainThread& thread : threads) {
      const TimeInStep time = time_in_step(trace, analysis.split, thread, step);
      row.clear();
      const fmt::appender out(row);
      fmt::format_to(out, FMT_COMPILE("{},{},{},{},{},{},"), analysis.steps->first + index,
                     thread.rank.index(), InSeconds{step.begin}, InSeconds{step.end},
                     InSeconds{time.outside_mpi},
                     InSeconds{step.length() - time.outside_mpi - time.in_mpi.total()});
      format_split(out, time.in_mpi);
      row.push_back('\n');
      output.write({row.data(), row.size()});
    }
  }
}

}  // namespace landfall::report
