#include "formats/otf2/read/foreign.hpp"

#include <algorithm>
#include <vector>

#include "model/wording.hpp"

namespace landfall::formats::otf2 {
namespace {

using namespace model;

bool is_whole(const Trace& trace, const Process& process) {
  return process.selected && process.ending == Ending::unknown && process.skipped.empty() &&
         process.recording_off.empty() && trace.loaded.begin == Time::zero();
}

/// OTF2 names a nonblocking receive's sender only on its completion, which EZTrace omits.
void warn_of_unfinished_receives(Trace& trace) {
  std::uint64_t count = 0;
  for (const Process& process : trace.ranks) {
    const Requests& requests = process.requests;
    for (const RequestId id : requests.ids()) {
      const RequestTraits traits = requests.traits[id];
      count += process.ending == Ending::unknown && traits.kind == RequestKind::receive &&
               traits.outcome == Outcome::pending && !requests.communicator[id].valid();
    }
  }
  if (count > 0) {
    trace.warnings.push_back("The trace records neither completion nor sender for " +
                             format_count(count, "nonblocking receive") +
                             ", so their messages cannot be matched. The program may well have "
                             "received them: some tools, such as EZTrace, leave this out.");
  }
}

/// Invalid if the rank has no blocking barrier on `communicator`.
CallId first_barrier(const Process& process, CommunicatorId communicator) {
  const Collectives& collectives = process.collectives;
  for (const CollectiveId id : collectives.ids()) {
    if (collectives.communicator[id] == communicator && !collectives.request[id].valid() &&
        collectives.shape[id] == CollectiveShape::barrier) {
      return collectives.call[id];
    }
  }
  return {};
}

/// By how long some rank seems to leave the first barrier of all before another has entered it.
Duration clock_disagreement(const Trace& trace) {
  const auto& communicators = trace.definitions.communicators;
  const auto world =
      std::find_if(communicators.begin(), communicators.end(), [&](const Communicator& one) {
        return one.group.valid() && !one.is_inter() &&
               trace.definitions.groups[one.group].size() == trace.ranks.size();
      });
  const CommunicatorId id(static_cast<std::size_t>(world - communicators.begin()));
  Time last_entry = Time::zero();
  Time first_return = never;
  for (const Process& process : trace.ranks) {
    const CallId call = is_whole(trace, process) ? first_barrier(process, id) : CallId();
    if (call.valid()) {
      last_entry = std::max(last_entry, process.calls.enter[call]);
      first_return = std::min(first_return, process.calls.leave[call]);
    }
  }
  return last_entry - first_return;
}

}  // namespace

void describe_foreign_run(Trace& trace) {
  trace.run.timing = Timing::reported;
  trace.run.timing_reason = "another tool recorded this trace";
  warn_of_unfinished_receives(trace);
  const Duration error = clock_disagreement(trace);
  if (error > Duration::zero()) {
    for (Process& process : trace.ranks) {
      process.clock_error = error;
    }
    trace.warnings.push_back("The ranks' clocks disagree by at least " + format_duration(error) +
                             ": one rank leaves a barrier that long before another enters it. "
                             "Waiting times between ranks are no more accurate than that.");
  }
}

}  // namespace landfall::formats::otf2
