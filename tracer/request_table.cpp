#include "tracer/request_table.hpp"

namespace landfall::tracer {

OpenRequest& RequestTable::make_request(HandleQueue& queue) {
  formats::journal::LiveRequest& live = state_.new_entry();
  const std::lock_guard lock(mutex_);
  return requests_.emplace_back(OpenRequest{.live = &live, .queue = &queue});
}

}  // namespace landfall::tracer
