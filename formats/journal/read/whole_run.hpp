// Sums up a thread's calls over its whole run, a gap included.
#pragma once

#include <optional>
#include <vector>

#include "formats/journal/read/thread_reader.hpp"

namespace landfall::formats::journal {

/// Returns the totals by site, where `sites` is the number of sites. A call that has not returned
/// counts up to `end`. Empty if the stream is damaged, or is cut inside its gap.
std::optional<std::vector<Total>> totals_of_whole_run(const ThreadReader& thread, std::size_t sites,
                                                      Tick end);

}  // namespace landfall::formats::journal
