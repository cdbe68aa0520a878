#include "tracer/library/request_table.hpp"

#include <sched.h>

#include <algorithm>

namespace landfall::tracer {

void RequestTable::SpinLock::wait(std::atomic_flag& busy) {
  while (busy.test_and_set(std::memory_order_acquire)) {
    sched_yield();
  }
}

OpenRequest& RequestTable::make_request(std::uint64_t handle, HandleQueue& queue) {
  formats::journal::LiveRequest& live = state_.new_entry();
  live.handle.publish(handle);
  const std::lock_guard lock(mutex_);
  return requests_.emplace_back(OpenRequest{.handle = handle, .live = &live, .queue = &queue});
}

bool RequestTable::has_open_duplication() const {
  // Such a request has a handle of its own, so it is the first in its queue.
  return std::ranges::any_of(requests_, [](const OpenRequest& request) {
    return request.queue->first == &request &&
           request.operation.unpacked().collective == formats::journal::CollectiveOp::create_handle;
  });
}

}  // namespace landfall::tracer
