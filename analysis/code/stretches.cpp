#include "analysis/code/stretches.hpp"

#include <algorithm>

#include "analysis/thresholds.hpp"

namespace landfall::analysis {

using namespace model;

ThreadId main_thread_of(const Process& process) {
  if (process.threads.empty()) {
    return {};
  }
  const auto calls_of = [](const Thread& thread) { return thread.calls.size(); };
  const auto busiest = std::ranges::max_element(process.threads, {}, calls_of);
  // Two of the first thread's calls only start and end MPI.
  const std::size_t first = std::max<std::size_t>(calls_of(*process.threads.begin()), 2) - 2;
  return ThreadId(is_negligible(first, calls_of(*busiest))
                      ? static_cast<std::size_t>(busiest - process.threads.begin())
                      : 0);
}

std::vector<TimeRange> unseen_ranges(const Process& process, const Thread& thread) {
  std::vector<TimeRange> unseen(thread.pauses.begin(), thread.pauses.end());
  unseen.insert(unseen.end(), process.recording_off.begin(), process.recording_off.end());
  unite(unseen);
  return unseen;
}

}  // namespace landfall::analysis
