// From what a user names to the anchor file of an archive.
#pragma once

#include <filesystem>
#include <optional>

namespace landfall::formats::otf2 {

/// `path` itself if it is a file; in a folder, traces.otf2 or else the only *.otf2. Empty for a
/// folder that has none. Throws std::runtime_error if `path` is unreadable or there are several.
std::optional<std::filesystem::path> find_anchor(const std::filesystem::path& path);

}  // namespace landfall::formats::otf2
