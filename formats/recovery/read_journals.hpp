// Loads a job's journals as exactly the trace that `landfall recover` would make of them.
//
// Only the definitions pass through files. A first pass over each journal finds its extent, its
// size and any damage. The selected ranks' events then go from the converter straight to the
// reader, which stops the conversion once it is past the selected time.
#pragma once

#include <filesystem>

#include "formats/journal/job/job_folder.hpp"
#include "model/progress.hpp"
#include "model/selection.hpp"
#include "model/trace.hpp"
#include "shards/exchange.hpp"

namespace landfall::formats::recovery {

/// `scratch` is an empty folder of this shard's own; if it cannot be written, this throws
/// otf2::write::WriteError. Otherwise it is like otf2::read_archive. Collective.
model::Trace read_journals(const journal::JobFolder& job, const std::filesystem::path& scratch,
                           const model::Selection& selection = {},
                           const model::Progress& progress = {},
                           const shards::Exchange& exchange = {});

}  // namespace landfall::formats::recovery
