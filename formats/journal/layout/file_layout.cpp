#include "formats/journal/layout/file_layout.hpp"

#include <charconv>

#include "formats/hash.hpp"
#include "formats/journal/layout/segments.hpp"

namespace landfall::formats::journal {
namespace {

constexpr const char* ranks_prefix = "ranks-";

}  // namespace

void Signature::check(const std::filesystem::path& file) const {
  if (magic == Signature().magic && version > format_version) {
    throw Error(file, "journal format " + std::to_string(version) +
                          " needs a newer Landfall, unless the file is damaged");
  }
  if (!is_readable()) {
    throw Error(file, "it is damaged, or not a Landfall journal");
  }
}

std::uint64_t write_block(const File& file, std::uint64_t offset, LengthAndChecksum checksum,
                          const std::uint32_t* words) {
  const std::size_t bytes = checksum.count() * sizeof *words;
  file.write_at(offset, &checksum, sizeof checksum);
  file.write_at(offset + sizeof checksum, words, bytes);
  return sizeof checksum + bytes;
}

std::uint64_t fingerprint_of_reason(const StateHead& state) {
  return fingerprint({state.stop_reason.data(), state.stop_reason.size()});
}

std::filesystem::path folder_of_rank(const std::filesystem::path& job, std::uint32_t rank) {
  return rank < ranks_per_folder
             ? job
             : job / (ranks_prefix + std::to_string(rank - rank % ranks_per_folder));
}

bool is_folder_of_ranks(const std::filesystem::path& path) {
  return path.filename().native().starts_with(ranks_prefix);
}

std::optional<std::uint32_t> rank_of_file(const std::string& name) {
  const char* end = name.data() + name.size();
  std::uint32_t rank = 0;
  std::uint32_t thread = 0;
  const char* dot = std::from_chars(name.data(), end, rank).ptr;
  std::from_chars(std::min(dot + 1, end), end, thread);
  const bool is_journal = name == definitions_name(rank) || name == state_name(rank) ||
                          name == samples_name(rank) || name == thinned_samples_name(rank) ||
                          name == thread_name(rank, thread);
  return is_journal ? std::optional(rank) : std::nullopt;
}

void remove_records(const std::filesystem::path& folder, std::uint32_t rank, std::size_t threads) {
  std::error_code ignored;
  for (const std::string& name :
       {state_name(rank), samples_name(rank), thinned_samples_name(rank)}) {
    std::filesystem::remove(folder / name, ignored);
  }
  for (std::uint32_t thread = 0; thread < threads; ++thread) {
    std::filesystem::remove(folder / thread_name(rank, thread), ignored);
    std::filesystem::remove_all(segments_folder(folder / thread_name(rank, thread)), ignored);
  }
}

}  // namespace landfall::formats::journal
