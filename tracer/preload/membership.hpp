// Registers this rank in the job's folder. From then on the other ranks count it as traced, so it
// must take part in MPI_Finalize even if its recording fails.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/journal/job/job_folder.hpp"
#include "formats/journal/job/rendezvous.hpp"
#include "formats/journal/write/definitions_writer.hpp"
#include "tracer/disk/disk_share.hpp"
#include "tracer/library/mpi.hpp"
#include "tracer/preload/launch.hpp"
#include "tracer/preload/message.hpp"

namespace landfall::tracer {

class Membership {
 public:
  /// Throws journal::Error if the rank cannot even announce itself.
  Membership(Launch own_launch, journal::JobFolder job_folder, std::uint32_t own_rank,
             std::uint32_t size);

  /// Where its state and thread files go.
  journal::PinnedPath records_folder() const;
  journal::PinnedPath definitions_path() const;
  /// Prints the text unless a rank of this job has already warned.
  void warn_once(const std::string& text) const;
  /// Says that records were dropped for lack of free space: in the trace, and once for the job.
  void tell_of_shortage();
  /// Keeps the pair even if it cannot be written, and then throws.
  void add_clock_pair(const journal::ClockPair& pair);

  const Launch launch;
  const std::uint32_t rank;
  const std::uint32_t world_size;
  const journal::JobFolder folder;
  const std::filesystem::path local_folder;  ///< Empty unless the user chose one.
  const std::uint64_t clock_domain;
  DiskShare disks;
  // Both are closed at the end, since NFS cannot remove a folder that has open files.
  std::optional<journal::DefinitionsWriter> definitions;
  std::optional<journal::Rendezvous> rendezvous;
  std::vector<journal::ClockPair> clock_pairs;
  /// Why nothing at all could be recorded; empty if recording began.
  std::string start_failure;
  // Known once recording has ended.
  DiskUse journal_use;
  std::uint64_t archive_threads = 0;

 private:
  journal::PinnedPath folder_of_own_rank() const;
  void note_shortage_in_trace();

  mutable std::atomic_flag has_warned_;
};

}  // namespace landfall::tracer
