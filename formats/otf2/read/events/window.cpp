#include "formats/otf2/read/events/window.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "model/wildcards.hpp"

namespace landfall::formats::otf2 {
namespace {

using namespace model;

/// Adds up skipped operations of one channel that no kept row comes between.
class SkippedSums {
 public:
  /// `kept` has the times at which the rows that stay were posted.
  explicit SkippedSums(std::vector<Time> kept) : kept_(std::move(kept)) {
    std::sort(kept_.begin(), kept_.end());
  }

  void add(const Skipped& entry) {
    const auto rows_before =
        kept_.empty() || entry.time <= kept_.front()
            ? 0
            : std::lower_bound(kept_.begin(), kept_.end(), entry.time) - kept_.begin();
    const Key key{rows_before, entry.kind, entry.communicator,
                  entry.peer,  entry.tag,  entry.truncated};
    // A loop has few channels, so nearly every entry finds its sum here.
    auto*& recent = recent_[(entry.peer.index() * 7 + static_cast<std::uint32_t>(entry.tag) * 3 +
                             static_cast<std::uint32_t>(entry.kind) * 17) %
                            recent_.size()];
    if (recent == nullptr || recent->first != key) {
      const auto [sum, is_new] = sums_.try_emplace(key, entry);
      recent = &*sum;
      if (is_new) {
        return;
      }
    }
    recent->second.time = std::min(recent->second.time, entry.time);
    recent->second.count += entry.count;
  }

  Rows<Skipped> entries() const {
    Rows<Skipped> result;
    result.reserve(sums_.size());
    for (const auto& [key, sum] : sums_) {
      result.push_back(sum);
    }
    return result;
  }

 private:
  using Key = std::tuple<std::ptrdiff_t, RequestKind, CommunicatorId, Rank, std::int32_t, bool>;
  std::vector<Time> kept_;
  std::map<Key, Skipped> sums_;
  std::array<std::pair<const Key, Skipped>*, 64> recent_{};
};

enum class Position : std::uint8_t { inside, before, after };

/// Keeps the rows inside the window, and counts those before it in Process::skipped.
class WindowFilter {
 public:
  WindowFilter(Process& process, TimeRange window, const std::vector<RequestId>& pinned)
      : process_(process), window_(window), positions_(process.requests.size()) {
    for (const RequestId id : process.requests.ids()) {
      // A freed request whose completion is not known is over for the program.
      const Time completed = process.requests.completed[id];
      const bool is_lost =
          completed == never && process.requests.traits[id].outcome == Outcome::freed;
      positions_[id] =
          position_of({process.posted(id), is_lost ? process.reported(id) : completed});
    }
    for (const RequestId id : pinned) {
      positions_[id] = Position::inside;
    }
  }

  NewRequestIds run() {
    SkippedSums sums(times_of_kept_rows());
    for (Skipped entry : process_.skipped) {
      entry.truncated = entry.truncated && window_.contains(entry.time);
      sums.add(entry);
    }
    keep_collectives(process_.collectives, filter_collectives(sums));
    const std::vector<RequestId> kept = filter_requests(sums);
    process_.skipped = sums.entries();
    return keep_requests(process_, kept);
  }

 private:
  Position position_of(TimeRange range) const {
    if (range.begin > window_.end) {
      return Position::after;
    }
    return range.end < window_.begin ? Position::before : Position::inside;
  }

  Position position_of(CollectiveId id) const {
    const RequestId request = process_.collectives.request[id];
    return request.valid() ? positions_[request]
                           : position_of(process_.calls.range(process_.collectives.call[id]));
  }

  Time entered(CollectiveId id) const {
    return process_.calls.enter[process_.collectives.call[id]];
  }

  std::vector<Time> times_of_kept_rows() const {
    std::vector<Time> times;
    for (const RequestId id : process_.requests.ids()) {
      if (positions_[id] == Position::inside) {
        times.push_back(process_.posted(id));
      }
    }
    for (const CollectiveId id : process_.collectives.ids()) {
      if (position_of(id) == Position::inside) {
        times.push_back(entered(id));
      }
    }
    return times;
  }

  std::vector<CollectiveId> filter_collectives(SkippedSums& sums) const {
    std::vector<CollectiveId> kept;
    for (const CollectiveId id : process_.collectives.ids()) {
      if (position_of(id) == Position::inside) {
        kept.push_back(id);
      } else if (position_of(id) == Position::before) {
        sums.add({.time = entered(id),
                  .kind = RequestKind::collective,
                  .communicator = process_.collectives.communicator[id],
                  .count = 1});
      }
    }
    return kept;
  }

  std::vector<RequestId> filter_requests(SkippedSums& sums) const {
    const Requests& requests = process_.requests;
    std::vector<RequestId> kept;
    for (const RequestId id : requests.ids()) {
      if (positions_[id] == Position::inside) {
        kept.push_back(id);
      } else if (positions_[id] == Position::before &&
                 (requests.peer[id].valid() || is_unresolved_wildcard(requests, id)) &&
                 requests.traits[id].outcome != Outcome::cancelled) {
        // MPI_Startall posts several at one time, so add 1 ns to sort this after the kept request.
        const bool follows = !kept.empty() && process_.posted(kept.back()) == process_.posted(id);
        sums.add({.time = process_.posted(id) + Duration(follows ? 1 : 0),
                  .kind = requests.traits[id].kind,
                  .communicator = requests.communicator[id],
                  .peer = requests.peer[id],
                  .tag = requests.tag[id],
                  .count = 1});
      }
    }
    return kept;
  }

  Process& process_;
  TimeRange window_;
  Column<RequestId, Position> positions_;
};

void drop_unused_calls(Process& process, TimeRange window) {
  std::vector<bool> used(process.calls.size());
  const auto mark = [&](std::span<const CallId> column) {
    for (const CallId call : column) {
      if (call.valid()) {
        used[call.index()] = true;
      }
    }
  };
  mark(process.requests.posted_in);
  mark(process.requests.completed_in);
  mark(process.requests.reported_in);
  mark(process.collectives.call);
  for (const Access& access : process.accesses) {
    mark(std::array{access.begun_in, access.released_in, access.ended_in});
  }
  std::vector<CallId> kept;
  for (const CallId id : process.calls.ids()) {
    if (used[id.index()] || touches(process.calls.range(id), window)) {
      kept.push_back(id);
    }
  }
  keep_calls(process, kept);
}

/// Makes a request look as it did at `end`. Its envelope stays, for the sake of matching.
void forget_after(Process& process, RequestId id, Time end) {
  Requests& requests = process.requests;
  RequestTraits& traits = requests.traits[id];
  CallId& reporter = requests.reported_in[id];
  if (reporter.valid() && process.calls.leave[reporter] > end) {
    // A request that will be cancelled must not take a message's place.
    if (traits.outcome == Outcome::cancelled) {
      traits.cancelled_later = true;
      requests.peer[id] = Rank();
      requests.completed[id] = never;
    }
    traits.outcome = Outcome::pending;
    reporter = process.calls.enter[reporter] > end ? CallId() : reporter;
  }
  if (requests.completed[id] > end) {
    traits.timing = Timing::reported;
    requests.completed[id] = never;
    requests.completed_in[id] = CallId();
  }
}

void cut_calls(Process& process, TimeRange window) {
  Calls& calls = process.calls;
  for (Fold& fold : calls.folds) {
    const TimeRange whole = calls.range(fold.call);
    if (touches(whole, window) && clamped(whole, window) != whole) {
      fold.inside = fold.inside_of(whole.overlap(window), whole.length());
    }
  }
  for (Thread& thread : process.threads) {
    for (const CallId id : calls.overlapping(thread.calls, window)) {
      thread.ends_inside_call |= calls.leave[id] > window.end;
      calls.enter[id] = std::max(calls.enter[id], window.begin);
      calls.leave[id] = std::min(calls.leave[id], window.end);
    }
  }
  for (const RequestId id : process.requests.lower_bound.ids()) {
    Time& earliest = process.requests.lower_bound[id];
    earliest = std::max(earliest, process.posted(id));
  }
}

}  // namespace

NewRequestIds drop_outside(Process& process, TimeRange window,
                           const std::vector<RequestId>& pinned) {
  NewRequestIds new_ids = WindowFilter(process, window, pinned).run();
  drop_unused_calls(process, window);
  return new_ids;
}

NewAccessIds drop_accesses_outside(Process& process, TimeRange window) {
  NewAccessIds new_ids(process.accesses.size());
  Accesses kept;
  for (const AccessId id : process.accesses.ids()) {
    const Access& access = process.accesses[id];
    const Time end = access.ended_in.valid() ? process.calls.leave[access.ended_in] : never;
    if (touches({process.calls.enter[access.begun_in], end}, window)) {
      new_ids[id] = kept.add(access);
    }
  }
  process.accesses = std::move(kept);
  return new_ids;
}

void cut_to(Process& process, TimeRange window) {
  for (const RequestId id : process.requests.ids()) {
    forget_after(process, id, window.end);
  }
  drop_accesses_outside(process, window);
  for (Access& access : process.accesses) {
    for (CallId* call : {&access.released_in, &access.ended_in}) {
      *call = call->valid() && process.calls.enter[*call] > window.end ? CallId() : *call;
    }
  }
  drop_outside(process, window, {});
  cut_calls(process, window);
}

}  // namespace landfall::formats::otf2
