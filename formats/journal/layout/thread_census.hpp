// The threads of a rank, those that have never called MPI included. Whether a blocked rank can go
// on depends on them, and they have no journal.
//
// A thread is *parked* if only another thread of its process can wake it: it waits for a lock, a
// condition or a thread's end, without a timeout. Any other thread counts as awake, even one that
// sleeps or waits for a file.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "formats/journal/layout/integrity.hpp"
#include "formats/journal/layout/records.hpp"

namespace landfall::formats::journal {

/// The threads that were awake at one moment.
struct AwakeThreads {
  static constexpr std::uint64_t all = CheckedWord::largest;
  static constexpr std::size_t most_told_apart = 42;

  /// Bit 0 stands for all threads without a journal, and bit N + 1 for that of journal N.
  std::uint64_t bits = all;

  static AwakeThreads all_with_journals() { return {all - 1}; }

  bool has_unrecorded() const { return (bits & 1) != 0; }
  bool has(std::size_t journal) const {
    return journal >= most_told_apart || (bits >> (journal + 1) & 1) != 0;
  }
};

enum class ThreadLevel : std::uint8_t {
  unknown,
  one_at_a_time,  ///< Up to MPI_THREAD_SERIALIZED.
  multiple,
  /// As `multiple`, but `program_threads` can lack a thread that began in the last few ms.
  multiple_counted_late,
};

/// The end of StateHead, since version 3.
struct CensusWords {
  CheckedWord level;            ///< A ThreadLevel.
  CheckedWord program_threads;  ///< The living threads, less those that MPI_Init started.
  CheckedWord scanned_at;       ///< When `awake` was found; zero if it never was.
  CheckedWord awake;            ///< AwakeThreads::bits
  /// The kernel's id of each journal's thread; zero where there is none.
  std::array<CheckedWord, AwakeThreads::most_told_apart> journal_threads{};
  std::array<CheckedWord, 16> library_threads{};
};

struct ThreadCensus {
  ThreadLevel level = ThreadLevel::unknown;
  std::uint64_t program_threads = 0;
  Tick scanned_at = 0;
  AwakeThreads awake;
  std::vector<pid_t> journal_threads;
  std::vector<pid_t> library_threads;

  /// The result of the last scan, if that came after `last_move`, the threads' last activity in
  /// MPI. Otherwise every living thread counts as awake.
  AwakeThreads awake_since(Tick last_move, std::size_t living_with_journals) const;

  /// Nothing if the words are damaged.
  static std::optional<ThreadCensus> of(const CensusWords& words);
};

}  // namespace landfall::formats::journal
