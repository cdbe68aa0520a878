#include "formats/otf2/read/events/request_tracker.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace landfall::formats::otf2 {

using namespace model;

namespace {

/// Whether an end says enough to stand as a request without its posting.
bool stands_alone(const Request& end) {
  return end.communicator.valid() && end.traits.outcome == Outcome::reported;
}

}  // namespace

void RequestTracker::post(RequestKey key, const Request& request) {
  const RequestId row = process_.requests.add(request);
  const RequestId earlier = open_.exchange(key, row);
  if (!earlier.valid()) {
    return;
  }
  if (several_threads_) {
    postings_.push_back({key, earlier});
  } else {
    // The earlier request must have ended by now. Noting that lets a selection that begins later
    // drop it.
    process_.requests.completed[earlier] = process_.posted(row);
  }
}

RequestId RequestTracker::end(RequestKey key, const End& end) {
  Requests& requests = process_.requests;
  RequestId row;
  if (RowsByKey::Entry& found = open_.find(key);
      found.row.valid() &&
      (!end.knows_kind || requests.traits[found.row].kind == end.request.traits.kind)) {
    row = found.row;
    open_.erase(found);
    apply(row, end.request);
  } else if (several_threads_ && process_.calls.size() > 0) {
    Request half = end.request;
    // A row needs a posting call. Any will do, since this row is later joined or removed.
    half.posted_in = half.posted_in.valid() ? half.posted_in : CallId(0);
    row = requests.add(half);
    ends_.push_back({key, row, end.knows_kind, end.no_transfer});
  } else if (stands_alone(end.request)) {
    row = requests.add(end.request);
  }
  if (row.valid() && end.no_transfer) {
    void_rows_.push_back(row);
  }
  return row;
}

void RequestTracker::apply(RequestId row, const Request& end) {
  Requests& requests = process_.requests;
  RequestTraits& traits = requests.traits[row];
  traits.outcome = end.traits.outcome;
  traits.timing = end.traits.timing;
  traits.blocking = end.traits.blocking && traits.kind == RequestKind::receive;
  requests.reported_in[row] = end.reported_in;
  requests.completed[row] = end.completed;
  if (traits.timing == Timing::bounded) {
    requests.lower_bound.resize(requests.size());
    requests.lower_bound[row] = end.completed_earliest;
  }
  if (end.communicator.valid() && traits.kind == end.traits.kind) {
    requests.communicator[row] = end.communicator;
    requests.peer[row] = end.peer;
    requests.tag[row] = end.tag;
    requests.bytes[row] = end.bytes;
  }
}

void RequestTracker::end_thread() {
  if (several_threads_) {
    for (const auto& [key, row] : open_.entries()) {
      postings_.push_back({key, row});
    }
  }
  open_ = {};
}

void RequestTracker::join_halves() {
  Requests& requests = process_.requests;
  const auto place = [&](const Half& half) {
    return std::pair(half.key, process_.posted(half.row));
  };
  std::sort(postings_.begin(), postings_.end(),
            [&](const Half& a, const Half& b) { return place(a) < place(b); });

  std::unordered_map<std::uint32_t, RequestId> joined;
  for (const Half& half : ends_) {
    const Request end = process_.request(half.row);
    // The newest posting of this key before the end.
    const std::pair limit(half.key, process_.reported(half.row));
    const auto after = std::partition_point(postings_.begin(), postings_.end(),
                                            [&](const Half& post) { return place(post) <= limit; });
    Half* post = after == postings_.begin() ? nullptr : &*(after - 1);
    if (post != nullptr && post->key == half.key && !post->joined &&
        (!half.knows_kind || requests.traits[post->row].kind == end.traits.kind)) {
      apply(post->row, end);
      post->joined = true;
      joined[half.row.index()] = post->row;
      if (half.no_transfer) {
        void_rows_.push_back(post->row);
      }
    }
    if (joined.contains(half.row.index()) || !stands_alone(end)) {
      void_rows_.push_back(half.row);
    }
  }
  for (RequestId& request : process_.collectives.request) {
    if (const auto found = joined.find(request.index()); found != joined.end()) {
      request = found->second;
    }
  }
}

void RequestTracker::finish() {
  if (!ends_.empty()) {
    join_halves();
  }
  Requests& requests = process_.requests;
  if (!void_rows_.empty()) {
    std::sort(void_rows_.begin(), void_rows_.end());
    std::vector<RequestId> kept;
    for (const RequestId id : requests.ids()) {
      if (!std::binary_search(void_rows_.begin(), void_rows_.end(), id)) {
        kept.push_back(id);
      }
    }
    keep_requests(process_, kept);
  }
  // Only the end of a collective says which it is. Without one it has no row in Collectives.
  for (const RequestId id : requests.ids()) {
    if (requests.traits[id].kind == RequestKind::collective && !requests.communicator[id].valid()) {
      requests.traits[id].kind = RequestKind::other;
    }
  }
}

std::vector<RequestId> RequestTracker::unresolved() const {
  std::vector<RequestId> rows;
  for (const auto& [key, row] : open_.entries()) {
    rows.push_back(row);
  }
  for (const std::vector<Half>* halves : {&postings_, &ends_}) {
    for (const Half& half : *halves) {
      rows.push_back(half.row);
    }
  }
  return rows;
}

void RequestTracker::renumber(const NewRequestIds& new_ids) {
  for (const auto& [key, row] : open_.entries()) {
    open_.exchange(key, new_ids[row]);
  }
  for (std::vector<Half>* halves : {&postings_, &ends_}) {
    for (Half& half : *halves) {
      half.row = new_ids[half.row];
    }
  }
  for (RequestId& row : void_rows_) {
    row = new_ids[row];
  }
  std::erase(void_rows_, RequestId());
}

bool RequestTracker::awaits_one_posted_by(Time time) const {
  return several_threads_ || std::ranges::any_of(open_.entries(), [&](RowsByKey::Entry entry) {
           return process_.posted(entry.row) <= time;
         });
}

}  // namespace landfall::formats::otf2
