// The three kinds of file in a rank's journal: their names and their fixed parts.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string>

#include "formats/journal/records.hpp"

namespace landfall::formats::journal {

inline constexpr std::uint64_t format_version = 1;

/// The first 16 bytes of every file.
struct Signature {
  std::array<char, 8> magic{'L', 'a', 'n', 'd', 'f', 'a', 'l', 'l'};
  std::uint64_t version = format_version;

  /// Throws unless this build can read the file.
  void check(const std::filesystem::path& file) const;
};

inline constexpr const char* definitions_extension = ".defs";

inline std::string definitions_name(std::uint32_t rank) {
  return std::to_string(rank) + definitions_extension;
}

inline std::string state_name(std::uint32_t rank) {
  return std::to_string(rank) + ".state";
}

inline std::string thread_name(std::uint32_t rank, std::uint32_t thread) {
  return std::to_string(rank) + '.' + std::to_string(thread) + ".calls";
}

/// Removes the rank's state and thread files from `folder`, and nothing else.
void remove_records(const std::filesystem::path& folder, std::uint32_t rank);

/// A store that a reader of the file sees only after all earlier ones, wherever a kill strikes.
template <class T>
void publish(T& field, T value) {
  std::atomic_ref(field).store(value, std::memory_order_release);
}

inline constexpr std::size_t most_awaited = 4088;
inline constexpr std::size_t window_bytes = std::size_t{224} << 10;

/// The start of a thread's file. The tracer keeps it mapped, so it outlives SIGKILL. The stream of
/// records is the `flushed` bytes that follow it in the file, then the rest from the window.
struct ThreadHead {
  struct Status {
    Signature signature;
    std::uint64_t written = 0;  ///< The stream's length.
    std::uint64_t flushed = 0;
    /// A poll is written only once its result is known. Until then, this is its entry.
    Tick poll_enter = 0;
    std::uint64_t poll_site = 0;
    std::uint64_t awaited_count = 0;
    std::uint64_t unused = 0;
  } status;
  /// The handles that the call in progress was given.
  std::array<std::uint64_t, most_awaited> awaited;
  std::array<std::byte, window_bytes> window;
};

static_assert(sizeof(ThreadHead) == std::size_t{256} << 10);

enum class Phase : std::uint64_t { recording, stopped, finalized };

/// The start of a rank's state file, also mapped. LiveRequest entries fill the rest of the file.
struct RankState {
  Signature signature;
  Phase phase = Phase::recording;
  Tick alive_at = 0;  ///< When recording stopped; before that, a recent sign of life.
  std::uint64_t threads = 0;
  std::array<char, 472> stop_reason{};
};

/// Makes a completion durable when it happens, which can be long before a Wait reports it.
/// Entries are reused and never cleared.
struct LiveRequest {
  RequestNumber request = 0;
  std::uint64_t handle = 0;
  Tick completed = 0;
  Tick not_before = 0;  ///< Set for bounded timing.
};

static_assert(sizeof(RankState) == 512 && sizeof(LiveRequest) == 32);

}  // namespace landfall::formats::journal
