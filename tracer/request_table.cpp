#include "tracer/request_table.hpp"

#include <sched.h>

namespace landfall::tracer {

void RequestTable::Turn::wait(std::atomic_flag& busy) {
  while (busy.test_and_set(std::memory_order_acquire)) {
    sched_yield();
  }
}

OpenRequest& RequestTable::make_request(HandleQueue& queue) {
  formats::journal::LiveRequest& live = state_.new_entry();
  const std::lock_guard lock(mutex_);
  return requests_.emplace_back(OpenRequest{.live = &live, .queue = &queue});
}

}  // namespace landfall::tracer
