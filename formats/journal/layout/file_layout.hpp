// The four kinds of file in a rank's journal: their names and their fixed parts.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "formats/journal/layout/integrity.hpp"
#include "formats/journal/layout/records.hpp"
#include "formats/journal/layout/thread_census.hpp"
#include "formats/journal/system/file.hpp"

namespace landfall::formats::journal {

inline constexpr std::uint64_t format_version = 3;

/// The first 16 bytes of every file.
struct Signature {
  std::array<char, 8> magic{'L', 'a', 'n', 'd', 'f', 'a', 'l', 'l'};
  std::uint64_t version = format_version;

  bool is_readable() const {
    return magic == Signature().magic && version > 0 && version <= format_version;
  }
  /// Throws unless it is readable.
  void check(const std::filesystem::path& file) const;
  /// Version 1 has no checksums, and stores each CheckedWord and ChangeableWord as a plain number.
  bool has_checksums() const { return version > 1; }
  /// Before version 3, a StateHead ends before `signature_again`.
  bool has_census() const { return version > 2; }
};

/// The cause that an Error gives when a checksum is wrong.
inline constexpr const char* fails_its_checksum = "it is damaged (a checksum does not match)";

inline constexpr const char* definitions_extension = ".defs";

inline std::string definitions_name(std::uint32_t rank) {
  return std::to_string(rank) + definitions_extension;
}

inline std::string state_name(std::uint32_t rank) {
  return std::to_string(rank) + ".state";
}

inline std::string samples_name(std::uint32_t rank) {
  return std::to_string(rank) + ".samples";
}

/// The next samples file, while it is being written.
inline std::string thinned_samples_name(std::uint32_t rank) {
  return samples_name(rank) + ".new";
}

inline std::string thread_name(std::uint32_t rank, std::uint32_t thread) {
  return std::to_string(rank) + '.' + std::to_string(thread) + ".calls";
}

/// The first ranks keep their files in the job's folder, and each further group of this size in a
/// subfolder, since a parallel file system is slow when all write to one folder.
inline constexpr std::uint32_t ranks_per_folder = 64;
std::filesystem::path folder_of_rank(const std::filesystem::path& job, std::uint32_t rank);
bool is_folder_of_ranks(const std::filesystem::path& path);

/// The rank to whose journal a file of this name belongs; nothing for any other name.
std::optional<std::uint32_t> rank_of_file(const std::string& name);

/// Removes the rank's state, its samples and the files of its first `threads` threads from
/// `folder`.
void remove_records(const std::filesystem::path& folder, std::uint32_t rank, std::size_t threads);

inline constexpr std::size_t most_awaited = 4088;
inline constexpr std::size_t window_bytes = std::size_t{224} << 10;
inline constexpr std::size_t window_words = window_bytes / sizeof(std::uint32_t);

/// The start of a thread's file, called its head. The tracer keeps it mapped, so it survives
/// SIGKILL. Its window is the buffer for the newest records. A full window is appended to the file
/// as a block: a LengthAndChecksum, and then the words that it covers. The thread's stream of
/// records is the blocks in this file, then those in its segments, and then the window.
struct ThreadHead {
  struct Status {
    /// In `poll_site`: the thread has ended, and no later one has taken over its journal.
    static constexpr std::uint64_t no_thread = std::uint64_t{1} << 32;

    Signature signature;
    /// The window's checksum is `checksums[blocks % 2]`, so one store turns the window into a
    /// block.
    std::array<LengthAndChecksum, 2> checksums{};
    /// When the poll in progress was entered. A poll gets a record only once its result is known.
    CheckedWord poll_enter;
    CheckedWord poll_site;
    LengthAndChecksum awaited;  ///< Of ThreadHead::awaited, by `add_wide`.
    CheckedWord blocks;
  } status;
  /// The handles that the call in progress was given.
  std::array<std::uint64_t, most_awaited> awaited;
  std::array<std::uint32_t, window_words> window;
};

/// Writes the words that `checksum` covers as a block, and returns its size.
std::uint64_t write_block(const File& file, std::uint64_t offset, LengthAndChecksum checksum,
                          const std::uint32_t* words);

/// Version 1's ThreadHead::Status. Its stream is the `flushed` bytes that follow the head, then the
/// rest from the window.
struct Version1Status {
  Signature signature;
  std::uint64_t written = 0;  ///< The stream's length.
  std::uint64_t flushed = 0;
  Tick poll_enter = 0;
  std::uint64_t poll_site = 0;
  std::uint64_t awaited_count = 0;
  std::uint64_t unused = 0;
};

static_assert(sizeof(ThreadHead) == std::size_t{256} << 10 &&
              window_words <= LengthAndChecksum::most_words);

/// MPI_Pcontrol switches between `recording` and `switched_off`.
enum class Phase : std::uint64_t { recording, stopped, finalized, switched_off };

constexpr bool is_final(Phase phase) {
  return phase == Phase::stopped || phase == Phase::finalized;
}

/// The start of a rank's state file, also mapped. LiveRequest entries fill the rest of the file.
struct StateHead {
  Signature signature;
  CheckedWord phase;
  CheckedWord alive_at;  ///< When recording stopped; before that, a recent sign of life.
  CheckedWord threads;
  std::array<char, 464> stop_reason{};
  std::uint64_t stop_reason_fingerprint = 0;
  /// A copy of `signature`, so that a damaged version cannot pass for an earlier one.
  Signature signature_again;
  CensusWords census;
};

/// What `stop_reason_fingerprint` must be.
std::uint64_t fingerprint_of_reason(const StateHead& state);

/// Makes a completion durable when it happens, which can be long before a Wait reports it.
/// Entries are reused and never cleared.
struct LiveRequest {
  CheckedWord request;
  CheckedWord handle;
  CheckedWord completed;
  CheckedWord not_before;  ///< Set for bounded timing.
};

static_assert(sizeof(StateHead) == 1024 && sizeof(LiveRequest) == 32);

}  // namespace landfall::formats::journal
