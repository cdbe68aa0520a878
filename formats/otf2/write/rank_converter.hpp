// Converts one rank's journal into its files of an archive. MPI_Finalize and recovery both use it.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/journal/layout/clock_map.hpp"
#include "formats/journal/layout/sample_log.hpp"
#include "formats/journal/read/state_snapshot.hpp"
#include "formats/journal/read/thread_reader.hpp"
#include "formats/journal/system/liveness.hpp"
#include "formats/otf2/write/archive_writer.hpp"
#include "formats/otf2/write/rank_result.hpp"
#include "formats/otf2/write/thread_converter.hpp"

namespace landfall::formats::otf2::write {

/// A rank's state and records as they stood at one moment. Take it before reading the rank's
/// definitions: a running rank defines a thing before it records it.
struct RankSnapshot {
  RankSnapshot(const std::filesystem::path& folder, std::uint32_t rank,
               journal::Liveness own_liveness);

  /// Those with journals, and then the workers.
  std::size_t count_threads() const { return samples.size(); }

  journal::StateSnapshot state;
  std::vector<journal::ThreadReader> threads;
  /// One list for each of `count_threads`.
  std::vector<std::vector<journal::StackSample>> samples;
  std::filesystem::path samples_file;
  std::vector<std::string> damage;  ///< One line for each file that is unreadable.
  std::string samples_damage;       ///< Unlike `damage`, this leaves the rank's ending known.
  journal::Liveness liveness;
  bool wants_totals = false;  ///< Whether to write the whole run's totals at each thread's end.
  /// What lies after this time on the common clock, in ns, is left out. It must precede the
  /// snapshot.
  std::optional<std::uint64_t> cut_ns;
};

/// Damage in the journal becomes a warning in the result. Throws WriteError, also if the rank's
/// files would take over `most_bytes`.
RankResult convert_rank(std::uint32_t rank, RankSnapshot snapshot, const RankIds& ids,
                        const journal::HostClock& clock, const std::filesystem::path& archive,
                        std::uint64_t most_bytes = ArchiveWriter::any_size);

/// Gives sinks the events that convert_rank would write, as often as they are wanted.
class RankReplay {
 public:
  /// Plays each thread of the snapshot once, into its own of `sinks`. `clock` must outlive this.
  RankReplay(std::uint32_t rank, RankSnapshot snapshot, RankIds ids,
             const journal::HostClock& clock, std::span<EventSink* const> sinks);

  const RankResult& result() const { return result_; }
  const std::filesystem::path& file_of(std::uint32_t thread) const {
    return thread < snapshot_.threads.size() ? snapshot_.threads[thread].path()
                                             : snapshot_.samples_file;
  }
  void play(std::uint32_t thread, EventSink& sink) const;

 private:
  std::uint32_t rank_;
  RankSnapshot snapshot_;
  RankIds ids_;
  const journal::HostClock& clock_;
  std::vector<ThreadEnding> endings_;
  RankResult result_;
};

/// Writes the empty files that OTF2 wants for a rank that has no journal.
RankResult write_missing_rank(std::uint32_t rank, const std::filesystem::path& archive);

}  // namespace landfall::formats::otf2::write
