// The first pass over the locations' files: what is readable in them, and the times that they span.
#pragma once

#include <vector>

#include "formats/otf2/read/definitions/layout.hpp"
#include "model/progress.hpp"
#include "shards/exchange.hpp"

namespace landfall::formats::otf2 {

/// Fills in the pre-check's results in each Location of this shard. Collective.
void precheck_locations(const Archive& archive, const GlobalDefinitions& all,
                        std::vector<ProcessLayout>& layout, const model::Progress& progress,
                        const shards::Exchange& exchange);

/// `sample_chunks` of a location's events, with each sample's first time corrected.
std::vector<ChunkSample> sample_location(const Archive& archive, Location location,
                                         std::uint64_t most);

struct ClockOffset {
  Ticks time;
  std::int64_t offset;
};

/// Selects `location` and reads its local definitions, by which `reader` will then map the ids
/// and correct the times of its events. Returns the clock offsets among them.
std::vector<ClockOffset> prepare_location(const Archive& archive, OTF2_Reader* reader,
                                          const Location& location);

}  // namespace landfall::formats::otf2
