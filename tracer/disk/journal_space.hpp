// Keeps a rank's journal within its size limit, and within its part of the free disk space, which
// changes as the job runs. The first quarter of the limit holds the start of the run, which is
// never dropped. The rest holds segments, of which the oldest are removed to make room for new
// ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

#include "formats/journal/system/kept_file.hpp"
#include "tracer/disk/disk_share.hpp"

namespace landfall::tracer {

/// Any thread may call it.
class JournalSpace {
 public:
  /// `other_bytes` gives the size of the files that grow without calling `take`. `on_shortage` is
  /// called the first time that records are dropped for lack of free space.
  JournalSpace(std::uint64_t size_limit, DiskPart part, std::function<std::uint64_t()> other_bytes,
               std::function<void()> on_shortage);

  /// Drops at once what no longer fits.
  void set_part(DiskPart part);
  /// Call it after a write has failed for lack of space, as under a quota that could not be
  /// queried. It assumes that the rank already holds all the space there is, and shrinks the
  /// journal to the job's share of that. Returns whether anything was dropped.
  bool give_back();

  /// Call it before a file grows or is made. Throws journal::Error if even dropping all segments
  /// would not make room. If the size limit is the cause, it then drops nothing.
  void take(DiskUse more);
  /// Takes space for a new thread's file, and returns the size of its window. The size limit never
  /// refuses this, so very many threads can exceed a small limit. Lack of free space can refuse any
  /// thread but the first.
  std::size_t add_thread();
  /// The same for a thread that has not called MPI. All such windows get an eighth of the limit.
  std::size_t add_worker();
  /// From now on, this segment may be dropped.
  void offer(formats::journal::PinnedPath segment, std::uint64_t bytes);

  bool is_past_start() const;
  /// How much of its stream a thread puts into one segment, beside the digest.
  std::uint64_t bytes_per_segment() const;
  /// The most channels that a digest may count, so that it stays small on disk and in memory.
  std::size_t most_channels() const;
  /// The samples file keeps itself within this.
  std::uint64_t bytes_for_samples() const;
  DiskUse held() const;

 private:
  struct Segment {
    formats::journal::PinnedPath path;
    std::uint64_t bytes = 0;
  };

  /// Runs `change` under the lock, with the size of the other files up to date.
  void update(const std::function<void()>& change);
  std::uint64_t limit_by_free_space() const;
  std::uint64_t limit() const;
  std::uint64_t undroppable_bytes() const;
  bool has_files_for(std::uint64_t more) const;
  void drop_to_fit(DiskUse more);
  void require_free_space(DiskUse more);
  /// Returns the bytes of a window of about `wanted`.
  std::size_t take_window(std::uint64_t wanted);

  const std::uint64_t size_limit_;
  const std::function<std::uint64_t()> other_bytes_;
  const std::function<void()> on_shortage_;
  mutable std::mutex mutex_;
  DiskPart part_;
  std::uint64_t largest_part_ = DiskPart::unlimited;  ///< As a failed write has shown.
  DiskUse taken_;
  std::uint64_t others_ = 0;
  std::uint64_t offered_bytes_ = 0;
  /// The bytes that could not be dropped when the free space shrank. The limit counts only growth
  /// beyond them.
  std::uint64_t sunk_bytes_ = 0;
  std::uint64_t threads_ = 0;
  std::uint64_t bytes_of_workers_ = 0;
  bool is_short_ = false;
  std::deque<Segment> offered_;  ///< The oldest first.
};

}  // namespace landfall::tracer
