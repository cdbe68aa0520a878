// The rank's open requests, by handle. Requests that are complete at once can share one handle, so
// each handle has a queue. Nothing is allocated once a handle has been seen, and nothing is locked
// below MPI_THREAD_MULTIPLE.
#pragma once

#include <sched.h>

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>

#include "formats/journal/state_file.hpp"
#include "tracer/handle_map.hpp"

namespace landfall::tracer {

struct HandleQueue;

struct OpenRequest {
  /// Zero if its posting was not recorded.
  formats::journal::RequestNumber number = 0;
  /// Nothing for a transfer with MPI_PROC_NULL, which only holds its place in the queue.
  std::optional<formats::journal::Operation> operation;
  formats::journal::Tick place = 0;  ///< Its place in the order of matching.
  const void* variable = nullptr;    ///< Where the program had the handle put.
  bool has_own_handle = false;       ///< Known not to share it.
  bool cancelled_in_time = false;    ///< MPI_Cancel came before any known completion.
  OpenRequest* twin = nullptr;       ///< The send of an MPI_Isendrecv; it is in no queue.

  // For bounded timing.
  formats::journal::Tick last_look = 0;
  std::optional<std::uint32_t> watch_index;

  // These three stay as they are when it is reused.
  formats::journal::LiveRequest* live = nullptr;
  HandleQueue* queue = nullptr;
  OpenRequest* next = nullptr;
};

struct HandleQueue {
  std::atomic_flag busy;
  std::uint32_t length = 0;
  OpenRequest* first = nullptr;
  OpenRequest* last = nullptr;
  OpenRequest* spare = nullptr;
  /// Where the completion callback stamps the time.
  std::atomic<formats::journal::LiveRequest*> watched;
  /// What MPI_Start posts, if the handle is a persistent request.
  std::optional<formats::journal::Operation> persistent;
};

class RequestTable {
 public:
  RequestTable(formats::journal::StateWriter& state, bool concurrent)
      : state_(state), concurrent_(concurrent) {}

  /// Whether threads may be in MPI at the same time.
  bool is_concurrent() const { return concurrent_; }
  HandleQueue* find(std::uint64_t handle) const { return queues_.find(handle); }
  HandleQueue& queue(std::uint64_t handle) { return queues_[handle]; }

  /// A blank request, which is the caller's until enqueue or release.
  OpenRequest& acquire(std::uint64_t handle);
  void enqueue(OpenRequest& request);
  /// Takes out the request that was posted to `variable`, or else the oldest; null if none is open.
  OpenRequest* take(std::uint64_t handle, const void* variable);
  /// Undoes take.
  void put_back(OpenRequest& request);
  void release(OpenRequest& request);
  /// Takes out a request that the program can no longer wait for, if there is one, before another
  /// is enqueued with this handle.
  OpenRequest* take_abandoned(HandleQueue& queue);

 private:
  class Turn;

  OpenRequest& make_request(HandleQueue& queue);

  formats::journal::StateWriter& state_;
  bool concurrent_;
  HandleMap<HandleQueue> queues_;
  std::mutex mutex_;
  std::deque<OpenRequest> requests_;
};

}  // namespace landfall::tracer
