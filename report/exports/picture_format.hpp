// The format of a saved picture follows from its name.
#pragma once

#include <cstdint>
#include <filesystem>

namespace landfall::report {

enum class PictureFormat : std::uint8_t { png, svg };

/// By the name's ending, in any case. Throws std::invalid_argument, naming the file, for any other.
PictureFormat picture_format_of(const std::filesystem::path& file);

}  // namespace landfall::report
