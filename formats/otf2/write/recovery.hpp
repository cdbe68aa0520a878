// Converts the journals of a job that did not do so itself: killed, still running, or partly
// traced.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "formats/journal/job_folder.hpp"
#include "model/progress.hpp"

namespace landfall::formats::otf2::write {

struct Recovery {
  std::vector<std::string> warnings;  ///< They are in the archive too.
  /// False if the journals hold, or may yet hold, more than the archive does.
  bool has_everything = true;
  /// For each rank whose records were read from a node-local folder, that folder.
  std::map<std::uint32_t, std::filesystem::path> local_folders;
};

/// Writes a whole archive into the folder `archive`, and changes no journal.
/// Throws journal::Error if there is nothing to read, or it cannot be written.
Recovery convert_journals(const journal::JobFolder& job, const std::filesystem::path& archive,
                          const model::Progress& progress = {});

}  // namespace landfall::formats::otf2::write
