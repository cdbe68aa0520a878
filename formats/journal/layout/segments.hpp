// The later blocks of a long stream. They lie in numbered files, called segments, so the oldest can
// be dropped with one unlink, and a kill at any moment leaves a readable journal. Each segment
// begins with a digest of all earlier ones, so any of them can be the first that is left.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "formats/journal/layout/file_layout.hpp"
#include "formats/journal/system/file.hpp"

namespace landfall::formats::journal {

/// The start of a segment. The blocks of its digest follow, and then those of the stream.
struct SegmentHead {
  Signature signature;
  CheckedWord start_blocks;  ///< How many the thread's own file has.
  CheckedWord first_block;   ///< How many the stream has before this segment.
  CheckedWord digest_blocks;
  CheckedWord digest_bytes;
};

/// The folder beside a thread's file.
std::filesystem::path segments_folder(const std::filesystem::path& thread_file);

/// The segment appears whole or not at all. Returns its path, whose name is `first_block`.
std::filesystem::path create_segment(const std::filesystem::path& thread_file,
                                     std::uint64_t start_blocks, std::uint64_t first_block,
                                     std::span<const std::uint32_t> digest);
/// The size of the file that create_segment makes for this digest.
std::uint64_t bytes_of_segment(std::span<const std::uint32_t> digest);

/// A part of a stream that lies in one file.
struct Extent {
  std::filesystem::path path;
  std::shared_ptr<const File> kept_open;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;  ///< In the unit of HeadSnapshot::flushed.
  bool is_damaged = false;   ///< Its head is damaged, so the stream ends before it.
};

struct StoredStream {
  std::vector<Extent> extents;
  bool has_gap = false;  ///< If so, the second extent is the digest that stands for it.
};

/// Where the stream's first `flushed` blocks lie (bytes in version 1), as far as they are kept.
/// Empty if a running rank has dropped the last of them meanwhile. Throws Error if a segment
/// cannot be opened.
std::optional<StoredStream> locate_stream(const std::filesystem::path& thread_file,
                                          std::uint64_t flushed, bool keep_open);

}  // namespace landfall::formats::journal
