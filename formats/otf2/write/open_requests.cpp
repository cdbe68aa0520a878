#include "formats/otf2/write/open_requests.hpp"

#include <map>
#include <unordered_set>

namespace landfall::formats::otf2::write {
namespace {

/// Threads are read one after the other, so a report can come before its posting.
struct PostingTracker {
  std::map<journal::RequestNumber, std::pair<journal::Operation, journal::Tick>> posted;
  std::unordered_set<journal::RequestNumber> reported_by_others;
  journal::Operation described;
  journal::Tick entered = 0;
  journal::Tick gap_end = 0;

  void operator()(const journal::Gap& record) { gap_end = std::max(gap_end, record.end); }
  void operator()(const journal::Enter& record) { entered = record.time; }
  void operator()(const journal::Operation& record) { described = record; }

  void operator()(const journal::Posted& record) {
    const journal::RequestNumber request = record.request;
    if (reported_by_others.erase(request) == 0) {
      posted[request] = {described, entered};
    }
  }

  void operator()(const journal::Reported& record) {
    const journal::RequestNumber request = record.request;
    if (posted.erase(request) == 0) {
      reported_by_others.insert(request);
    }
  }

  void operator()(const auto&) {}
};

}  // namespace

OpenRequests::OpenRequests(std::span<const journal::ThreadReader> threads,
                           const journal::StateSnapshot& state, std::size_t communicator_count) {
  PostingTracker tracker;
  for (const journal::ThreadReader& thread : threads) {
    try {
      thread.for_each(tracker);
    } catch (const journal::Error&) {
      // The thread's conversion meets the same damage, and tells the user.
    }
  }

  std::map<journal::RequestNumber, journal::StateSnapshot::Request> live;
  for (const journal::StateSnapshot::Request& entry : state.requests) {
    live[entry.number] = entry;
  }
  for (const auto& [request, posting] : tracker.posted) {
    const auto& [operation, time] = posting;
    if (operation.communicator >= communicator_count) {
      continue;
    }
    // A request that the state file no longer holds has ended, and its report was dropped in
    // another thread's gap.
    if (time < tracker.gap_end && !live.contains(request)) {
      open_.push_back({{.request = request, .operation = operation, .dropped_after = time}});
    } else {
      const journal::StateSnapshot::Request& entry = live[request];
      open_.push_back({{request, operation, entry.completed, entry.not_before}, entry.handle});
    }
  }
}

std::vector<RequestEnd> OpenRequests::take(std::span<const std::uint64_t> handles) {
  const std::unordered_set<std::uint64_t> wanted(handles.begin(), handles.end());
  std::vector<RequestEnd> taken;
  std::erase_if(open_, [&](const Open& open) {
    const bool is_wanted = open.end.dropped_after == 0 && wanted.contains(open.handle);
    if (is_wanted) {
      taken.push_back(open.end);
    }
    return is_wanted;
  });
  return taken;
}

std::vector<RequestEnd> OpenRequests::take_all() {
  std::vector<RequestEnd> taken;
  for (const Open& open : std::exchange(open_, {})) {
    taken.push_back(open.end);
  }
  return taken;
}

}  // namespace landfall::formats::otf2::write
