// Takes a selection from a whole trace that is already loaded or indexed, without reading its
// files.
#pragma once

#include "model/progress.hpp"
#include "model/selection.hpp"
#include "model/trace.hpp"

namespace landfall::formats {

/// Whether excerpt_of gives exactly what load_trace would. It does not if the reader's warnings or
/// definitions depend on which events it reads, as with damage, gaps, and another tool's regions
/// and samples. `whole` needs no events.
bool has_exact_excerpts(const model::Trace& whole);

/// It may refer to the rows of `whole`, which must be one shard.
model::Trace excerpt_of(const model::Trace& whole, const model::Selection& selection,
                        const model::Progress& progress);

}  // namespace landfall::formats
