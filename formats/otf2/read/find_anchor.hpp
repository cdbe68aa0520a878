// From what a user names to the anchor file of an archive.
#pragma once

#include <filesystem>
#include <optional>

namespace landfall::formats::otf2 {

/// `path` itself if it is a file. For a folder: traces.otf2 in it, the only *.otf2 in it, or the
/// anchor of its own name beside it; empty if there is none.
/// Throws std::runtime_error if `path` is unreadable or there are several.
std::optional<std::filesystem::path> find_anchor(const std::filesystem::path& path);

}  // namespace landfall::formats::otf2
