// Finds the traces and saved summaries under some folders.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>

namespace landfall::runs {

struct Found {
  enum class Kind : std::uint8_t { trace, saved_summary, unrelated, unreadable };

  Kind kind = Kind::unrelated;
  std::string path;
  std::string problem;  ///< For the last two kinds: a sentence that names the path.
  double place = 0;     ///< Roughly, the share of the search that comes before it.
};

/// Calls `visit` for every trace and every other file, in the order of their names. It follows
/// links, enters each folder once, and opens a pipe only if that is one of `paths`. It holds only
/// the names in the folders that it is in. Throws if one of `paths` does not exist.
void search_for_runs(std::span<const std::filesystem::path> paths,
                     const std::function<void(Found)>& visit);

}  // namespace landfall::runs
