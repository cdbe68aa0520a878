#include "formats/otf2/read/events/call_tracker.hpp"

#include <algorithm>

namespace landfall::formats::otf2 {

using namespace model;

namespace {

/// A call with more than this many inside it is taken to have lost its Leave. MPI-IO, the deepest
/// user of MPI from within MPI, makes a few calls for each rank that it exchanges data with.
constexpr std::size_t most_inner_calls = 100'000;
/// Real calls nest only three deep: a wrapper, a function and a callback.
constexpr std::size_t most_open_calls = 16;

}  // namespace

void CallTracker::interrupt(Time time) {
  Calls& calls = process_.calls;
  if (open_.back().id.next().index() == calls.size()) {
    calls.leave.back() = time;
  }
  while (!open_.empty() && (open_.size() >= most_open_calls ||
                            calls.size() - open_.front().id.index() > most_inner_calls)) {
    open_.erase(open_.begin());
    ++unpaired_;
  }
}

CallId CallTracker::leave_outer(RegionId region, Time time) {
  const auto found = std::find_if(open_.rbegin(), open_.rend(),
                                  [region](const Call& call) { return call.region.id == region; });
  if (found == open_.rend()) {
    ++unpaired_;
    return {};
  }
  const CallId id = found->id;
  open_.erase(found.base() - 1, open_.end());
  absorb_calls_after(id);
  process_.calls.leave[id] = time;
  return id;
}

void CallTracker::absorb_calls_after(CallId outer) {
  const auto absorb = [outer](CallId& call) { call = call.valid() ? std::min(call, outer) : call; };
  Requests& requests = process_.requests;
  for (auto use = nested_uses_.rbegin(); use != nested_uses_.rend() && use->call >= outer; ++use) {
    absorb(requests.posted_in[use->request]);
    absorb(requests.reported_in[use->request]);
  }
  Column<CollectiveId, CallId>& collectives = process_.collectives.call;
  for (auto call = collectives.rbegin(); call != collectives.rend() && *call >= outer; ++call) {
    absorb(*call);
  }
  for (auto use = nested_accesses_.rbegin(); use != nested_accesses_.rend() && use->first >= outer;
       ++use) {
    Access& access = process_.accesses[use->second];
    absorb(access.begun_in);
    absorb(access.released_in);
    absorb(access.ended_in);
  }

  Calls& calls = process_.calls;
  const auto take_back = [outer](auto& list) {
    while (!list.empty() && list.back().call > outer) {
      list.pop_back();
    }
  };
  take_back(calls.folds);
  take_back(process_.probes);
  const std::size_t size = outer.next().index();
  calls.enter.resize(size);
  calls.leave.resize(size);
  calls.region.resize(size);
  calls.path.resize(size);
}

bool CallTracker::finish(Time time) {
  const bool inside = in_call() && current().id.next().index() == process_.calls.size();
  if (inside) {
    process_.calls.leave.back() = time;
  }
  unpaired_ += open_.size() - (inside ? 1 : 0);
  open_.clear();
  return inside;
}

}  // namespace landfall::formats::otf2
