#include "formats/load.hpp"

#include <stdexcept>

#include "formats/journal/scratch_folder.hpp"
#include "formats/otf2/read/find_anchor.hpp"
#include "formats/otf2/read/read_archive.hpp"
#include "formats/otf2/write/recovery.hpp"

namespace landfall::formats {
namespace {

/// By way of a temporary archive, so that journals show exactly what `landfall recover` makes of
/// them.
model::Trace load_journals(const journal::JobFolder& job, const model::Selection& selection,
                           const model::Progress& progress) {
  const journal::ScratchFolder scratch(std::filesystem::temp_directory_path());
  otf2::write::convert_journals(job, scratch.path(), progress);
  try {
    return otf2::read_archive(scratch.path() / journal::anchor_name, selection, progress);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(job.path_for_user().string() +
                             ": its journals cannot be read: " + error.what());
  }
}

}  // namespace

model::Trace load_trace(const std::filesystem::path& path, const model::Selection& selection,
                        const model::Progress& progress) {
  if (const std::optional<journal::JobFolder> job = journal::JobFolder::find(path)) {
    try {
      return load_journals(*job, selection, progress);
    } catch (const journal::Error&) {
      // A job that has just finished has swapped its journals for an archive.
      if (journal::JobFolder::find(path)) {
        throw;
      }
    }
  }
  const std::optional<std::filesystem::path> anchor = otf2::find_anchor(path);
  if (!anchor) {
    throw std::runtime_error(path.string() +
                             " holds no trace: it has no .otf2 anchor file and no job's journals");
  }
  return otf2::read_archive(*anchor, selection, progress);
}

}  // namespace landfall::formats
