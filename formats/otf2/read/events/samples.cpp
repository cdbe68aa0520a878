#include "formats/otf2/read/events/samples.hpp"

#include <algorithm>

namespace landfall::formats::otf2 {
namespace {

using namespace model;

bool lies_in(std::span<const TimeRange> ranges, Time time) {
  const auto next = std::ranges::upper_bound(ranges, time, {}, &TimeRange::end);
  return next != ranges.end() && next->begin <= time;
}

/// A folded call also spans the time between its polls. Samples with a stack stay there: the tracer
/// has already dropped those that fell inside a poll.
bool is_in_mpi(const Calls& calls, const Thread& thread, const Sample& sample) {
  const CallId call = calls.running_at(thread.calls, sample.time);
  const bool has_code = sample.frame.valid() || sample.activity == Sample::Activity::program ||
                        sample.activity == Sample::Activity::tracer;
  return call.valid() && (!has_code || calls.fold_of(call) == nullptr);
}

}  // namespace

void finish_samples(Process& process) {
  for (Thread& thread : process.threads) {
    thread.is_worker =
        &thread != &process.threads.front() && thread.calls.empty() && thread.scheduler.empty() &&
        (!thread.samples.empty() ||
         (!thread.is_instrumented && (!thread.levels.empty() || !thread.file_calls.empty())));
    std::erase_if(thread.samples, [&](const Sample& sample) {
      return !process.recorded.contains(sample.time) || lies_in(thread.pauses, sample.time) ||
             lies_in(process.recording_off, sample.time) ||
             is_in_mpi(process.calls, thread, sample);
    });
    if (!std::ranges::is_sorted(thread.samples, {}, &Sample::time)) {
      std::ranges::stable_sort(thread.samples, {}, &Sample::time);
    }
    thread.samples.shrink_to_fit();
  }
}

void interpret_stacks(Trace& trace) {
  for (Process& process : trace.ranks) {
    for (Thread& thread : process.threads) {
      for (Sample& sample : thread.samples) {
        sample.note_stack_is_in(trace.definitions.kind_of(sample.frame));
      }
    }
  }
}

}  // namespace landfall::formats::otf2
