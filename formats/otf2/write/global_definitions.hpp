// The anchor file and the global definitions.
#pragma once

#include <filesystem>
#include <span>

#include "formats/otf2/write/catalog.hpp"

namespace landfall::formats::otf2::write {

/// Makes `archive` ready for the ranks' files. Throws WriteError.
void begin_archive(const std::filesystem::path& archive);

/// Writes the anchor and the global definitions, after every rank's files. Returns the bytes of
/// the whole archive. Throws WriteError.
std::uint64_t finish_archive(const std::filesystem::path& archive, const Catalog& catalog,
                             std::span<const RankResult> ranks);

}  // namespace landfall::formats::otf2::write
