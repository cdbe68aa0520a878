#include "formats/load.hpp"

#include <stdexcept>

#include "formats/journal/system/environment.hpp"
#include "formats/journal/system/scratch_folder.hpp"
#include "formats/no_trace.hpp"
#include "formats/otf2/read/find_anchor.hpp"
#include "formats/otf2/read/read_archive.hpp"
#include "formats/otf2/write/archive_writer.hpp"
#include "formats/recovery/read_journals.hpp"

namespace landfall::formats {
namespace {

std::runtime_error no_room_to_convert(const journal::JobFolder& job, const journal::Error& cause) {
  return std::runtime_error("the journals in " + job.path_for_user().string() +
                            " need a temporary folder for their definitions: " + cause.what() +
                            ". Set TMPDIR to a folder that can be written and has room");
}

journal::ScratchFolder scratch_for(const journal::JobFolder& job) {
  const std::string parent = journal::variable("TMPDIR");
  try {
    return journal::ScratchFolder(parent.empty() ? "/tmp" : parent);
  } catch (const journal::Error& error) {
    throw no_room_to_convert(job, error);
  }
}

model::Trace load_journals(const journal::JobFolder& job, const model::Selection& selection,
                           const model::Progress& progress, const shards::Exchange& exchange) {
  const journal::ScratchFolder scratch = scratch_for(job);
  try {
    return recovery::read_journals(job, scratch.path(), selection, progress, exchange);
  } catch (const otf2::write::WriteError& error) {
    throw no_room_to_convert(job, error);
  }
}

}  // namespace

model::Trace load_trace(const std::filesystem::path& path, const model::Selection& selection,
                        const model::Progress& progress, const shards::Exchange& exchange) {
  refuse_lookalike(path);
  // A job that finishes meanwhile swaps its journals for an archive.
  const std::optional<journal::JobFolder> job = journal::JobFolder::find(path);
  std::filesystem::path archive = path;
  if (!exchange.any(!job) && job) {
    const auto is_gone = [&] { return job->is_retired() || !journal::JobFolder::find(path); };
    try {
      model::Trace trace = load_journals(*job, selection, progress, exchange);
      if (!exchange.any(is_gone())) {
        return trace;
      }
    } catch (const std::runtime_error&) {
      // Only a single process can fall back to the archive. The other shards would not know of it.
      if (!exchange.is_alone() || !is_gone()) {
        throw;
      }
    }
    archive = job->anchor_beside().value_or(path);  // `path` may name the journals' own folder.
  } else if (job && !otf2::find_anchor(path)) {
    exchange.barrier();  // The shard that cannot see the journals says so.
  }
  const std::optional<std::filesystem::path> anchor = otf2::find_anchor(archive);
  if (!anchor) {
    refuse_folder(path);
  }
  return otf2::read_archive(*anchor, selection, progress, exchange);
}

}  // namespace landfall::formats
