// Finds how much of a file libotf2 can safely be asked to read.
//
// libotf2 replays a cut file for ever, and trusts the counts inside a record. The pre-check walks
// the frames of the records without decoding them, at a small fraction of the cost of reading. OTF2
// has no checksums, so a changed byte that leaves a valid record goes unnoticed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "formats/otf2/read/ticks.hpp"

namespace landfall::formats::otf2 {

enum class FileKind : std::uint8_t { events, local_definitions, global_definitions };

struct PrecheckOptions {
  FileKind kind = FileKind::events;
  std::uint64_t chunk_size = 0;
  TickRange plausible;     ///< A timestamp outside it is damage.
  bool ends_only = false;  ///< Only `times` is wanted, so the middle chunks are passed over.
};

struct Precheck {
  std::uint64_t records = 0;  ///< Events or definitions, up to the damage.
  std::string damage;         ///< Such as "is cut short". Empty for a whole file.
  bool missing = false;

  // Of event files. The counts are upper bounds, by which columns are sized.
  TickRange times;  ///< Of the first and last of `records`, before clock correction.
  std::uint64_t enters = 0;
  std::uint64_t requests = 0;
  std::uint64_t collectives = 0;
  std::uint64_t accesses = 0;  ///< Not an upper bound: an epoch or a neighbour may add more.
  std::uint64_t samples = 0;
};

Precheck precheck(std::istream& file, const PrecheckOptions& options);
Precheck precheck(const std::filesystem::path& path, const PrecheckOptions& options);

/// What the first records of one chunk of an event file are like.
struct ChunkSample {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;  ///< How many bytes were examined.
  Precheck events;          ///< Only its times and its counts of rows are meaningful.
};

/// Looks at no more than `most` chunks, evenly spread from the first to the last, and at a few
/// kilobytes of each. It passes over whatever is unreadable.
std::vector<ChunkSample> sample_chunks(const std::filesystem::path& path, std::uint64_t chunk_size,
                                       std::uint64_t most);

/// What is wrong with the contents of an anchor file. Empty if libotf2 can be given it.
std::string precheck_anchor(std::string_view bytes);

}  // namespace landfall::formats::otf2
