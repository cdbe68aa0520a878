#include "model/process.hpp"

#include <algorithm>

namespace landfall::model {

std::uint32_t RegionLevel::entries_of(std::size_t item) const {
  const auto found = std::ranges::lower_bound(counts, item, {}, &Count::item);
  return found != counts.end() && found->item == item ? found->entries : 1;
}

std::size_t Process::thread_count() const {
  const auto workers_with_samples = [&](bool has_samples) {
    return std::ranges::count_if(threads, [&](const Thread& thread) {
      return thread.is_worker && thread.samples.empty() != has_samples;
    });
  };
  return threads.size() - static_cast<std::size_t>(
                              std::min(workers_with_samples(true), workers_with_samples(false)));
}

Time Process::completed_earliest(RequestId id) const {
  switch (requests.traits[id].timing) {
    case Timing::exact:
      return requests.completed[id];
    case Timing::bounded:
      return requests.lower_bound[id];
    default:
      return posted(id);
  }
}

Request Process::request(RequestId id) const {
  return {.traits = requests.traits[id],
          .peer = requests.peer[id],
          .tag = requests.tag[id],
          .communicator = requests.communicator[id],
          .bytes = requests.bytes[id],
          .posted_in = requests.posted_in[id],
          .completed_in = requests.completed_in[id],
          .reported_in = requests.reported_in[id],
          .completed = requests.completed[id],
          .completed_earliest = completed_earliest(id)};
}

bool Process::has_several_threads_in_mpi() const {
  return threads.size() > 1 &&
         std::ranges::count_if(threads, [](const Thread& one) { return !one.calls.empty(); }) > 1;
}

}  // namespace landfall::model
