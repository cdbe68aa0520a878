// Reads the locations of one process into its tables. Processes are read in parallel.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/otf2/read/definitions/rank_properties.hpp"
#include "formats/otf2/read/events/thread_builder.hpp"

namespace landfall::formats::otf2 {

/// What reading a process has to tell about the whole trace.
struct ProcessReport {
  std::vector<std::string> warnings;  ///< Each names a file or the rank.
  RegionPaths paths;
  std::string program;
  SynchronisingCalls synchronising_calls;
  std::uint32_t sample_rate = 0;  ///< Of another tool's samples, in Hz.
  model::Time end{};              ///< The last moment that is known of it, whatever the window.
};

/// `on_batch` is told how many more events are done. It may throw to cancel.
ProcessReport read_process(const ReadingContext& context, const ProcessLayout& layout,
                           const RankFacts& facts, model::Process& process,
                           const std::function<void(std::uint64_t)>& on_batch);

}  // namespace landfall::formats::otf2
