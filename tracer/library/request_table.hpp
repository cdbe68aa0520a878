// The rank's open requests, by handle. Requests that are complete at once can share one handle, so
// each handle has a queue. Nothing is allocated once a handle has been seen, and nothing is locked
// below MPI_THREAD_MULTIPLE.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "formats/journal/layout/packed_operation.hpp"
#include "formats/journal/write/state_writer.hpp"
#include "tracer/library/handle_map.hpp"

namespace landfall::tracer {

struct HandleQueue;

struct OpenRequest {
  std::uint64_t handle = 0;
  /// Zero if its posting was not recorded.
  formats::journal::RequestNumber number = 0;
  /// Empty for a transfer with MPI_PROC_NULL, which only holds its place in the queue.
  formats::journal::PackedOperation operation;
  formats::journal::Tick place = 0;    ///< Its place in the order of matching.
  const void* variable = nullptr;      ///< The address of the program's MPI_Request variable.
  bool has_own_handle = false;         ///< No other open request has this handle.
  bool cancelled_in_time = false;      ///< MPI_Cancel came before any known completion.
  OpenRequest* paired_send = nullptr;  ///< The send of an MPI_Isendrecv; it is in no queue.

  // For bounded timing.
  formats::journal::Tick last_check = 0;
  std::optional<std::uint32_t> watch_index;

  formats::journal::LiveRequest* live = nullptr;
  HandleQueue* queue = nullptr;
  OpenRequest* next = nullptr;
};

/// What MPI_Start posts.
struct PersistentOperation {
  formats::journal::PackedOperation operation;
  bool is_scattered = false;  ///< Asked when it is made, since its datatype may be freed later.
};

struct HandleQueue {
  std::atomic_flag busy;
  std::uint32_t length = 0;
  OpenRequest* first = nullptr;
  OpenRequest* last = nullptr;
  OpenRequest* spare = nullptr;
  /// Where the completion callback stamps the time.
  std::atomic<formats::journal::LiveRequest*> watched;
  PersistentOperation persistent;  ///< If the handle is a persistent request.
};

class RequestTable {
 public:
  RequestTable(formats::journal::StateWriter& state, bool concurrent)
      : state_(state), concurrent_(concurrent) {}

  /// Whether threads may be in MPI at the same time.
  bool is_concurrent() const { return concurrent_; }
  HandleQueue* find(std::uint64_t handle) const { return queues_.find(handle); }
  HandleQueue& queue(std::uint64_t handle) { return queues_[handle]; }

  /// Returns a cleared request, which belongs to the caller until `enqueue` or `release`.
  OpenRequest& acquire(std::uint64_t handle);
  void enqueue(OpenRequest& request);
  /// Takes out the request that was posted to `variable`, or else the oldest; null if none is open.
  OpenRequest* take(std::uint64_t handle, const void* variable);
  /// Undoes take.
  void put_back(OpenRequest& request);
  void release(OpenRequest& request);
  /// Call it before enqueueing. If the handle's oldest request is one that the program can no
  /// longer wait for, this takes it out and returns it.
  OpenRequest* take_abandoned(HandleQueue& queue);

  /// Whether an MPI_Comm_idup was never reported. Only while no other thread is in MPI.
  bool has_open_duplication() const;

 private:
  class SpinLock;

  /// A program may never wait for sends that were complete at once. This bounds the memory for
  /// them.
  static constexpr std::uint32_t longest_queue = 1U << 17;
  /// How far `take` looks for the right variable, which bounds its cost.
  static constexpr int longest_search = 16;

  static OpenRequest* unlink(HandleQueue& queue, OpenRequest* before);
  OpenRequest& make_request(std::uint64_t handle, HandleQueue& queue);

  formats::journal::StateWriter& state_;
  bool concurrent_;
  HandleMap<HandleQueue> queues_;
  std::mutex mutex_;
  std::deque<OpenRequest> requests_;
};

inline OpenRequest* RequestTable::unlink(HandleQueue& queue, OpenRequest* before) {
  OpenRequest*& link = before != nullptr ? before->next : queue.first;
  OpenRequest* request = link;
  link = request->next;
  queue.last = queue.last == request ? before : queue.last;
  --queue.length;
  return request;
}

/// A spin lock on one queue, held for a few instructions. Threads contend only on a handle that
/// they share.
class RequestTable::SpinLock {
 public:
  SpinLock(const RequestTable& table, HandleQueue& queue)
      : busy_(table.concurrent_ ? &queue.busy : nullptr) {
    if (busy_ != nullptr) [[unlikely]] {
      wait(*busy_);
    }
  }

  SpinLock(const SpinLock&) = delete;
  SpinLock& operator=(const SpinLock&) = delete;

  ~SpinLock() {
    if (busy_ != nullptr) [[unlikely]] {
      busy_->clear(std::memory_order_release);
    }
  }

 private:
  static void wait(std::atomic_flag& busy);

  std::atomic_flag* busy_;
};

inline OpenRequest& RequestTable::acquire(std::uint64_t handle) {
  HandleQueue& queue = queues_[handle];
  const SpinLock lock(*this, queue);
  OpenRequest* request = queue.spare;
  if (request == nullptr) [[unlikely]] {
    return make_request(handle, queue);
  }
  queue.spare = request->next;
  request->number = 0;
  request->has_own_handle = false;
  request->cancelled_in_time = false;
  request->paired_send = nullptr;
  return *request;
}

inline void RequestTable::enqueue(OpenRequest& request) {
  HandleQueue& queue = *request.queue;
  const SpinLock lock(*this, queue);
  request.next = nullptr;
  (queue.last != nullptr ? queue.last->next : queue.first) = &request;
  queue.last = &request;
  ++queue.length;
}

inline OpenRequest* RequestTable::take(std::uint64_t handle, const void* variable) {
  HandleQueue* queue = queues_.find(handle);
  if (queue == nullptr) {
    return nullptr;
  }
  const SpinLock lock(*this, *queue);
  if (queue->length == 1) [[likely]] {
    queue->length = 0;
    queue->last = nullptr;
    return std::exchange(queue->first, nullptr);
  }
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

inline void RequestTable::put_back(OpenRequest& request) {
  HandleQueue& queue = *request.queue;
  const SpinLock lock(*this, queue);
  request.next = queue.first;
  queue.first = &request;
  queue.last = queue.last != nullptr ? queue.last : &request;
  ++queue.length;
}

inline void RequestTable::release(OpenRequest& request) {
  HandleQueue& queue = *request.queue;
  const SpinLock lock(*this, queue);
  if (queue.watched.load(std::memory_order_relaxed) == request.live) {
    queue.watched.store(nullptr, std::memory_order_relaxed);
  }
  request.next = queue.spare;
  queue.spare = &request;
}

inline OpenRequest* RequestTable::take_abandoned(HandleQueue& queue) {
  const SpinLock lock(*this, queue);
  const bool is_abandoned =
      queue.first != nullptr && (queue.first->has_own_handle || queue.length >= longest_queue);
  return is_abandoned ? unlink(queue, nullptr) : nullptr;
}

}  // namespace landfall::tracer
