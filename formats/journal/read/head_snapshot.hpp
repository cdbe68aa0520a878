// The head of a thread's file as it stood at one moment, in either version of the format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "formats/journal/layout/records.hpp"

namespace landfall::formats::journal {

struct HeadSnapshot {
  std::filesystem::path path;
  bool has_checksums = true;  ///< False for version 1.
  /// How much of the stream follows the head in the file: blocks if it has checksums, or else
  /// bytes.
  std::uint64_t flushed = 0;
  std::vector<std::uint32_t> window;  ///< The rest of the stream.

  Tick poll_enter = 0;  ///< Of the poll in progress; zero if there is none.
  std::uint64_t poll_site = 0;
  std::vector<std::uint64_t> awaited;  ///< The handles that the call in progress was given.

  /// Why the window, the poll or the handles are left out; null if none is.
  const char* damage = nullptr;
};

/// Throws Error if not even the start of the stream can be found.
HeadSnapshot read_head(const std::filesystem::path& path);

}  // namespace landfall::formats::journal
