// The anchor file and the global definitions.
#pragma once

#include <filesystem>

#include "formats/otf2/write/catalog.hpp"

namespace landfall::formats::otf2::write {

/// Makes `archive` ready for the ranks' files. Throws WriteError.
void begin_archive(const std::filesystem::path& archive);

/// Makes it whole, once every rank's result is in the catalog. Throws WriteError.
void finish_archive(const std::filesystem::path& archive, const Catalog& catalog);

}  // namespace landfall::formats::otf2::write
