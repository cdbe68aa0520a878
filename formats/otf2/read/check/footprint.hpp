// Estimates the memory that an archive will take, from the sizes of its files and a few kilobytes
// here and there in them.
#pragma once

#include <cstdint>
#include <vector>

#include "formats/otf2/read/definitions/layout.hpp"
#include "model/selection.hpp"
#include "shards/exchange.hpp"

namespace landfall::formats::otf2 {

/// What the rows that these events make will take, with what the analyses add to them.
std::uint64_t memory_for(const Precheck& events);

/// The size of its event files. One that is unusable counts as empty.
std::uint64_t bytes_of_events(const Archive& archive, const ProcessLayout& part);

/// Throws TooLarge on all shards if one lacks the memory for its part. Collective.
void require_room_for(const Archive& archive, const GlobalDefinitions& all,
                      const std::vector<ProcessLayout>& layout, const model::Selection& selection,
                      const shards::Exchange& exchange);

}  // namespace landfall::formats::otf2
