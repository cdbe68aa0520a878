// Finds the requests that were posted and never reported, in a second pass over a rank's journal.
#pragma once

#include <span>
#include <vector>

#include "formats/journal/read/state_snapshot.hpp"
#include "formats/journal/read/thread_reader.hpp"
#include "formats/otf2/write/operation_events.hpp"

namespace landfall::formats::otf2::write {

class OpenRequests {
 public:
  OpenRequests(std::span<const journal::ThreadReader> threads, const journal::StateSnapshot& state,
               std::size_t communicator_count);

  /// Removes and returns those with one of these handles.
  std::vector<RequestEnd> take(std::span<const std::uint64_t> handles);
  std::vector<RequestEnd> take_all();

 private:
  struct Open {
    RequestEnd end;
    std::uint64_t handle = 0;
  };

  std::vector<Open> open_;
};

}  // namespace landfall::formats::otf2::write
