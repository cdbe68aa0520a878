#include "tracer/request_table.hpp"

namespace landfall::tracer {
namespace {

/// A program may never wait for sends that were complete at once. This bounds the memory for them.
constexpr std::uint32_t longest_queue = 1U << 17;
/// How far `take` looks for the right variable, which bounds its cost.
constexpr int longest_search = 16;

OpenRequest* unlink(HandleQueue& queue, OpenRequest* before) {
  OpenRequest*& link = before != nullptr ? before->next : queue.first;
  OpenRequest* request = link;
  link = request->next;
  queue.last = queue.last == request ? before : queue.last;
  --queue.length;
  return request;
}

}  // namespace

/// Guards one queue for a few instructions. Threads meet here only on a handle that they share.
class RequestTable::Turn {
 public:
  Turn(const RequestTable& table, HandleQueue& queue)
      : busy_(table.concurrent_ ? &queue.busy : nullptr) {
    while (busy_ != nullptr && busy_->test_and_set(std::memory_order_acquire)) {
      sched_yield();
    }
  }

  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  ~Turn() {
    if (busy_ != nullptr) {
      busy_->clear(std::memory_order_release);
    }
  }

 private:
  std::atomic_flag* busy_;
};

OpenRequest& RequestTable::make_request(HandleQueue& queue) {
  formats::journal::LiveRequest& live = state_.new_entry();
  const std::lock_guard lock(mutex_);
  return requests_.emplace_back(OpenRequest{.live = &live, .queue = &queue});
}

OpenRequest& RequestTable::acquire(std::uint64_t handle) {
  HandleQueue& queue = queues_[handle];
  const Turn turn(*this, queue);
  OpenRequest* request = queue.spare;
  if (request == nullptr) [[unlikely]] {
    return make_request(queue);
  }
  queue.spare = request->next;
  *request = {.live = request->live, .queue = &queue};
  return *request;
}

void RequestTable::enqueue(OpenRequest& request) {
  HandleQueue& queue = *request.queue;
  const Turn turn(*this, queue);
  request.next = nullptr;
  (queue.last != nullptr ? queue.last->next : queue.first) = &request;
  queue.last = &request;
  ++queue.length;
}

OpenRequest* RequestTable::take(std::uint64_t handle, const void* variable) {
  HandleQueue* queue = queues_.find(handle);
  if (queue == nullptr) {
    return nullptr;
  }
  const Turn turn(*this, *queue);
  OpenRequest* before = nullptr;
  OpenRequest* request = queue->first;
  for (int steps = 0; request != nullptr && steps < longest_search; ++steps) {
    if (request->variable == variable) {
      return unlink(*queue, before);
    }
    before = request;
    request = request->next;
  }
  return queue->first != nullptr ? unlink(*queue, nullptr) : nullptr;
}

void RequestTable::put_back(OpenRequest& request) {
  HandleQueue& queue = *request.queue;
  const Turn turn(*this, queue);
  request.next = queue.first;
  queue.first = &request;
  queue.last = queue.last != nullptr ? queue.last : &request;
  ++queue.length;
}

void RequestTable::release(OpenRequest& request) {
  HandleQueue& queue = *request.queue;
  const Turn turn(*this, queue);
  if (queue.watched.load(std::memory_order_relaxed) == request.live) {
    queue.watched.store(nullptr, std::memory_order_relaxed);
  }
  request.next = queue.spare;
  queue.spare = &request;
}

OpenRequest* RequestTable::take_abandoned(HandleQueue& queue) {
  const Turn turn(*this, queue);
  const bool is_abandoned =
      queue.first != nullptr && (queue.first->has_own_handle || queue.length >= longest_queue);
  return is_abandoned ? unlink(queue, nullptr) : nullptr;
}

}  // namespace landfall::tracer
