#include "formats/otf2/read/events/completions.hpp"

#include <algorithm>

namespace landfall::formats::otf2 {
namespace {

using namespace model;

void derive_blocking_completion(Process& process, RequestId id, Timing timing) {
  Requests& requests = process.requests;
  RequestTraits& traits = requests.traits[id];
  const CallId call = requests.reported_in[id];
  if (traits.outcome == Outcome::pending || process.is_unfinished(call)) {
    traits.outcome = Outcome::pending;
    traits.timing = Timing::reported;
    requests.completed[id] = never;
    return;
  }
  traits.timing = timing;
  requests.completed[id] = process.calls.leave[call];
  requests.completed_in[id] = timing == Timing::reported ? CallId() : call;
  if (timing == Timing::bounded) {
    requests.lower_bound.resize(requests.size());
    requests.lower_bound[id] = std::max(process.calls.enter[call], process.posted(id));
  }
}

bool holds(const Calls& calls, CallId id, TimeRange range) {
  return id.valid() && calls.enter[id] <= range.begin && range.end <= calls.leave[id];
}

/// The call among `candidates` that holds all of `range`. It tries those near the first before
/// the others, since most requests complete soon after they are posted.
CallId call_holding(const Calls& calls, IdRange<CallId> candidates, TimeRange range) {
  auto first = calls.leave.begin() + candidates.first.index();
  const auto last = calls.leave.begin() + candidates.last.index();
  std::ptrdiff_t step = 1;
  for (; step < last - first && first[step] < range.end; step *= 2) {
    first += step;
  }
  const auto found = std::lower_bound(first, first + std::min(step, last - first), range.end);
  const CallId id(static_cast<std::size_t>(found - calls.leave.begin()));
  return found != last && holds(calls, id, range) ? id : CallId();
}

CallId call_running(const Process& process, RequestId id) {
  const Calls& calls = process.calls;
  const TimeRange range{process.completed_earliest(id), process.requests.completed[id]};
  const CallId poster = process.requests.posted_in[id];
  const CallId reporter = process.requests.reported_in[id];
  if (holds(calls, poster, range)) {
    return poster;
  }
  if (holds(calls, reporter, range)) {
    return reporter;
  }
  CallId found =
      call_holding(calls, {poster, process.threads[process.thread_of(poster)].calls.last}, range);
  if (!found.valid() && reporter.valid() && process.threads.size() > 1) {
    found = call_holding(calls, process.threads[process.thread_of(reporter)].calls, range);
  }
  for (auto thread = process.threads.begin();
       !found.valid() && process.threads.size() > 1 && thread != process.threads.end(); ++thread) {
    found = call_holding(calls, thread->calls, range);
  }
  return found;
}

}  // namespace

[[gnu::flatten]] void derive_completions(Process& process, Timing timing) {
  Requests& requests = process.requests;
  for (const RequestId id : requests.ids()) {
    // If an earlier call was never left, the report may have been given to that call, and so
    // precede the posting.
    if (process.reported(id) < process.posted(id)) {
      requests.reported_in[id] = requests.posted_in[id];
    }
    const RequestTraits traits = requests.traits[id];
    if (traits.blocking) {
      derive_blocking_completion(process, id, timing);
    } else if (traits.timing == Timing::reported && traits.outcome != Outcome::pending) {
      requests.completed[id] = process.reported(id);
    }
  }
  Collectives& collectives = process.collectives;
  for (const CollectiveId id : collectives.ids()) {
    if (collectives.request[id].valid()) {
      collectives.call[id] = requests.posted_in[collectives.request[id]];
    }
  }
}

[[gnu::flatten]] void locate_completions(Process& process) {
  Requests& requests = process.requests;
  for (const RequestId id : requests.ids()) {
    const RequestTraits traits = requests.traits[id];
    if (traits.timing == Timing::reported || traits.blocking) {
      continue;
    }
    Time& completed = requests.completed[id];
    completed = std::max(std::min(completed, process.reported(id)), process.posted(id));
    if (traits.timing == Timing::bounded) {
      requests.lower_bound[id] =
          std::clamp(requests.lower_bound[id], process.posted(id), completed);
    }
    requests.completed_in[id] = call_running(process, id);
  }
}

void clear_unknown_completions(Requests& requests) {
  for (const RequestId id : requests.ids()) {
    const RequestTraits traits = requests.traits[id];
    if (traits.timing == Timing::reported &&
        (traits.outcome == Outcome::pending || traits.outcome == Outcome::freed)) {
      requests.completed[id] = never;
    }
  }
}

}  // namespace landfall::formats::otf2
