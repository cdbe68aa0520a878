// The job's share of the free disk space, and this rank's part of it. Ranks send each other no
// messages, so each takes an equal part. On a network file system they pass the free space on
// through a small file (a "note") in the job's folder, so that a job of any size asks the servers
// only a few times a second.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "formats/journal/job/job_folder.hpp"
#include "formats/journal/system/free_space.hpp"

namespace landfall::tracer {

struct DiskUse {
  std::uint64_t bytes = 0;
  std::uint64_t files = 0;

  void fields(auto& visit) { visit(bytes, files); }
};

/// What a rank may use at its peak, when it has both a journal and its files of the archive.
struct DiskPart {
  static constexpr std::uint64_t unlimited = formats::journal::FreeSpace::unlimited;

  std::uint64_t bytes = unlimited;
  std::uint64_t files = unlimited;
  bool may_hide_quota = false;
  double share = 1;  ///< The job's, from 0 to 1.
};

/// Only one thread may use it at a time.
class DiskShare {
 public:
  /// What a rank needs at least: a journal with the smallest window, and two files in the archive.
  static DiskUse least_to_record();

  /// Checks the free space. Rank 0 should make one before MPI_Init, so that the others find its
  /// notes. Processes that were launched together share the space, even if they have become `jobs`
  /// separate jobs.
  DiskShare(const formats::journal::JobFolder& job, std::uint32_t rank, std::uint32_t world_size,
            std::uint32_t jobs = 1);

  /// This rank's part, as of the last `check`.
  DiskPart part() const;
  /// If the share cannot hold even the start of every rank, only the first ranks have room.
  bool has_room_to_record() const;
  /// Checks the free space again, and returns how long to wait until the next check.
  std::chrono::nanoseconds check();

  /// What the share leaves for the archive beside the journals of all ranks. It asks the file
  /// system again.
  DiskUse left_for_archive(DiskUse journals) const;
  /// A sentence on the share, and on how to get more.
  std::string advice() const;

 private:
  struct Disk {
    formats::journal::PinnedPath folder;
    formats::journal::PinnedPath note;
    std::uint32_t ranks_if_local = 1;
    formats::journal::FreeSpace free;
  };

  bool is_unlimited() const;
  std::uint64_t share_of(std::uint64_t free) const;
  /// The part of the job's share that is for all the ranks on that disk.
  DiskUse for_ranks(const Disk& disk) const;
  std::uint32_t ranks_on(const Disk& disk) const;
  void check_disk(Disk& disk) const;

  std::uint32_t rank_;
  std::uint32_t world_size_;
  std::uint32_t jobs_;
  std::uint32_t percent_;
  std::vector<Disk> disks_;  ///< The output's, then that of the journals if they lie elsewhere.
  std::uint64_t checks_ = 0;
  std::chrono::nanoseconds last_check_took_{};
};

}  // namespace landfall::tracer
