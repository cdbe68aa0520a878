#include "tests/reader/support/invariants.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace landfall::archives {
namespace {

using namespace model;

void require(bool holds, const char* promise) {
  if (!holds) {
    throw std::logic_error(std::string("broken invariant: ") + promise);
  }
}

template <class IdType, class Table>
bool is_in(IdType id, const Table& table) {
  return id.index() < table.size();
}

template <class IdType, class Table>
bool is_none_or_in(IdType id, const Table& table) {
  return !id.valid() || is_in(id, table);
}

void check_in_order(std::span<const TimeRange> ranges, const Trace& trace, const char* promise) {
  Time previous{};
  for (const TimeRange range : ranges) {
    require(previous <= range.begin && range.begin <= range.end && range.end <= trace.loaded.end,
            promise);
    previous = range.end;
  }
}

void check_threads(const Trace& trace, const Process& process) {
  CallId next(0);
  for (const Thread& thread : process.threads) {
    require(thread.calls.first == next && thread.calls.last >= next, "threads share out the calls");
    next = thread.calls.last;
    require(next.index() <= process.calls.size(), "a thread's calls exist");
    require(!thread.ends_inside_call || !thread.calls.empty(), "an unfinished call exists");
    std::vector<TimeRange> calls;
    for (const CallId id : thread.calls) {
      calls.push_back(process.calls.range(id));
    }
    check_in_order(calls, trace, "a thread's calls are in order");
    check_in_order(thread.pauses, trace, "pauses are in order");
    for (const RegionLevel& level : thread.levels) {
      std::vector<TimeRange> regions;
      for (std::size_t index = 0; index < level.enter.size(); ++index) {
        regions.push_back({level.enter.at(index), level.leave.at(index)});
        require(is_in(level.region.at(index), trace.definitions.regions), "a region exists");
      }
      check_in_order(regions, trace, "a level's regions are in order");
    }
    require(std::is_sorted(thread.scheduler.begin(), thread.scheduler.end(),
                           [](const SchedulerReading& a, const SchedulerReading& b) {
                             return a.time < b.time;
                           }),
            "the scheduler's readings are in order");
    require(std::ranges::is_sorted(thread.samples, {}, &Sample::time), "samples are in order");
    for (const Sample& sample : thread.samples) {
      require(!sample.frame.valid() || is_in(sample.frame, trace.definitions.paths),
              "a sample's frame exists");
      require(trace.loaded.contains(sample.time), "a sample lies in the loaded part");
    }
  }
  require(next.index() == process.calls.size(), "every call has a thread");
}

void check_calls(const Trace& trace, const Process& process) {
  const Calls& calls = process.calls;
  for (const CallId id : calls.ids()) {
    require(is_in(calls.region[id], trace.definitions.regions) &&
                trace.definitions.regions[calls.region[id]].role != CallRole::not_mpi,
            "a call is of an MPI function");
    require(is_none_or_in(calls.path[id], trace.definitions.paths), "a path exists");
  }
  CallId next(0);
  for (const Fold& fold : calls.folds) {
    require(fold.call >= next && is_in(fold.call, calls), "folds are ordered by call");
    require(fold.count > 0 && fold.inside >= Duration::zero() &&
                fold.inside <= calls.range(fold.call).length(),
            "a fold's polls fit in it");
    next = fold.call.next();
  }
  next = CallId(0);
  for (const Probe& probe : process.probes) {
    require(probe.call >= next && is_in(probe.call, calls), "probes are ordered by call");
    require(is_in(probe.communicator, trace.definitions.communicators) &&
                is_none_or_in(probe.peer, trace.ranks),
            "a probe's envelope exists");
    next = probe.call;
  }
}

void check_request(const Trace& trace, const Process& process, RequestId id) {
  const RequestTraits traits = process.requests.traits[id];
  require(traits.timing != Timing::bounded || is_in(id, process.requests.lower_bound),
          "a bounded request has its lower bound");
  const Request request = process.request(id);
  const Calls& calls = process.calls;
  require(is_none_or_in(request.peer, trace.ranks), "a peer exists");
  require(is_none_or_in(request.communicator, trace.definitions.communicators),
          "a communicator exists");
  require(is_none_or_in(request.completed_in, calls) && is_none_or_in(request.reported_in, calls),
          "a request's calls exist");
  require(request.reported_in.valid() || traits.outcome == Outcome::pending,
          "only a pending request lacks a reporting call");
  require(process.posted(id) <= process.reported(id), "posted, then reported");
  require(request.completed_earliest <= request.completed, "bounds are in order");
  require(request.completed == never || request.completed <= trace.duration,
          "a completion lies in the trace");
  if (traits.timing == Timing::reported) {
    const bool known = traits.outcome == Outcome::reported || traits.outcome == Outcome::cancelled;
    require(request.completed == (known ? process.reported(id) : never) &&
                !request.completed_in.valid(),
            "reported timing claims no more than the report");
    return;
  }
  require(process.posted(id) <= request.completed_earliest &&
              request.completed <= process.reported(id) && request.completed != never,
          "posted, then completed, then reported");
  require(!request.completed_in.valid() ||
              calls.range(request.completed_in).contains(request.completed),
          "a completion lies in its call");
}

void check_requests(const Trace& trace, const Process& process) {
  Time previous{};
  for (const RequestId id : process.requests.ids()) {
    require(is_in(process.requests.posted_in[id], process.calls), "a request was posted in a call");
    require(process.posted(id) >= previous, "requests are ordered by posting");
    previous = process.posted(id);
    check_request(trace, process, id);
  }
  require(std::is_sorted(process.skipped.begin(), process.skipped.end(),
                         [](const Skipped& a, const Skipped& b) { return a.time < b.time; }),
          "skipped operations are in order");
}

void check_collectives(const Trace& trace, const Process& process) {
  const Collectives& collectives = process.collectives;
  std::vector<int> rows(process.requests.size());
  Time previous{};
  for (const CollectiveId id : collectives.ids()) {
    const CallId call = collectives.call[id];
    require(is_in(call, process.calls) && process.calls.enter[call] >= previous,
            "collectives are ordered by entry");
    previous = process.calls.enter[call];
    require(is_in(collectives.communicator[id], trace.definitions.communicators) &&
                is_none_or_in(collectives.root[id], trace.ranks),
            "a collective's communicator and root exist");
    if (const RequestId request = collectives.request[id]; request.valid()) {
      require(is_in(request, process.requests) && process.requests.posted_in[request] == call,
              "a collective's call posted its request");
      ++rows[request.index()];
    }
  }
  for (const RequestId id : process.requests.ids()) {
    require(rows[id.index()] == (process.requests.traits[id].kind == RequestKind::collective),
            "exactly the collective requests have a row in Collectives");
  }
}

void check_accesses(const Trace& trace, const Process& process) {
  Time previous{};
  for (const Access& access : process.accesses) {
    require(is_in(access.begun_in, process.calls) &&
                is_none_or_in(access.released_in, process.calls) &&
                is_none_or_in(access.ended_in, process.calls),
            "an access's calls exist");
    require(is_in(access.context, trace.definitions.communicators) &&
                is_none_or_in(access.peer, trace.ranks),
            "an access's context and peer exist");
    const TimeRange life = process.life_of(access);
    require(previous <= life.begin && life.begin <= life.end, "accesses are ordered by entry");
    previous = life.begin;
  }
}

void check_process(const Trace& trace, const Process& process) {
  require(is_in(process.placement.host, trace.definitions.hosts), "a host exists");
  require(process.selected || process.calls.size() == 0, "an unselected process is empty");
  require(process.recorded.begin <= process.recorded.end, "a record ends after it begins");
  check_in_order(process.recording_off, trace, "recording is off in order");
  check_threads(trace, process);
  check_calls(trace, process);
  check_requests(trace, process);
  check_collectives(trace, process);
  check_accesses(trace, process);
}

}  // namespace

void check_invariants(const Trace& trace) {
  require(Time::zero() <= trace.loaded.begin && trace.loaded.begin <= trace.loaded.end &&
              trace.loaded.end <= trace.duration,
          "the loaded part lies in the trace");
  for (const std::vector<Rank>& group : trace.definitions.groups) {
    for (const Rank member : group) {
      require(is_none_or_in(member, trace.ranks), "a group's members exist");
    }
  }
  for (const Communicator& communicator : trace.definitions.communicators) {
    require(is_none_or_in(communicator.group, trace.definitions.groups) &&
                is_none_or_in(communicator.other_group, trace.definitions.groups),
            "a communicator's groups exist");
  }
  for (const Process& process : trace.ranks) {
    check_process(trace, process);
  }
  for (const Process& process : trace.other_processes) {
    check_process(trace, process);
  }
}

}  // namespace landfall::archives
