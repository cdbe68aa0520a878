// The first pass over the locations' files: what is readable in them, and the times that they span.
#pragma once

#include <vector>

#include "formats/otf2/read/layout.hpp"
#include "model/progress.hpp"

namespace landfall::formats::otf2 {

/// Fills in the survey's part of each Location.
void survey(const Archive& archive, const GlobalDefinitions& all,
            std::vector<ProcessLayout>& layout, const model::Progress& progress);

struct ClockOffset {
  Ticks time;
  std::int64_t offset;
};

/// Selects `location` and reads its local definitions, by which `reader` will then map the ids
/// and correct the times of its events. Returns the clock offsets among them.
std::vector<ClockOffset> prepare_location(const Archive& archive, OTF2_Reader* reader,
                                          const Location& location);

}  // namespace landfall::formats::otf2
