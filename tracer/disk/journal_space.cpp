#include "tracer/disk/journal_space.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>

#include "formats/journal/system/environment.hpp"
#include "formats/journal/write/thread_writer.hpp"

namespace landfall::tracer {
namespace {

/// Allows for folders, and for files being rounded up to whole disk blocks.
constexpr std::uint64_t slack = 32 << 10;
/// The rest of a rank's part is for the archive, which is up to four times as large for all but
/// unusual calls.
constexpr std::uint64_t parts_per_journal = 5;
/// A rank's definitions, state, samples and token.
constexpr std::uint64_t files_of_a_rank = 4;
/// The files that a thread will need later: a folder for its segments, and two in the archive.
constexpr std::uint64_t files_to_come_per_thread = 3;
/// Under a quota that cannot be queried, only this much is kept as the start, so that nearly all
/// space can be given back.
constexpr std::uint64_t start_under_hidden_quota = 4 << 20;

}  // namespace

JournalSpace::JournalSpace(std::uint64_t size_limit, DiskPart part,
                           std::function<std::uint64_t()> other_bytes,
                           std::function<void()> on_shortage)
    : size_limit_(size_limit),
      other_bytes_(std::move(other_bytes)),
      on_shortage_(std::move(on_shortage)),
      part_(part),
      taken_{.files = files_of_a_rank} {}

void JournalSpace::update(const std::function<void()>& change) {
  const std::uint64_t others = other_bytes_();
  std::unique_lock lock(mutex_);
  const bool was_short = is_short_;
  others_ = others;
  change();
  if (is_short_ && !was_short) {
    lock.unlock();
    on_shortage_();
  }
}

std::uint64_t JournalSpace::limit_by_free_space() const {
  return std::min(part_.bytes, largest_part_) / parts_per_journal;
}

std::uint64_t JournalSpace::limit() const {
  return std::min(size_limit_, limit_by_free_space());
}

std::uint64_t JournalSpace::undroppable_bytes() const {
  return taken_.bytes - offered_bytes_ + others_ + slack;
}

bool JournalSpace::has_files_for(std::uint64_t more) const {
  return taken_.files + threads_ * files_to_come_per_thread + more <= part_.files;
}

void JournalSpace::drop_to_fit(DiskUse more) {
  for (; !offered_.empty(); offered_.pop_front()) {
    const std::uint64_t wanted = undroppable_bytes() + offered_bytes_ + more.bytes;
    if (wanted <= limit() && has_files_for(more.files)) {
      break;
    }
    const std::filesystem::path oldest = offered_.front().path.resolve();
    if (unlink(oldest.c_str()) != 0) {
      throw formats::journal::Error(oldest, errno);
    }
    is_short_ = is_short_ || wanted <= size_limit_ || limit() < size_limit_;
    taken_.bytes -= offered_.front().bytes;
    offered_bytes_ -= offered_.front().bytes;
    --taken_.files;
  }
}

void JournalSpace::require_free_space(DiskUse more) {
  const std::uint64_t needed = undroppable_bytes() + more.bytes;
  sunk_bytes_ = needed <= limit_by_free_space() ? needed : std::min(sunk_bytes_, needed);
  const bool has_files = more.files == 0 || has_files_for(more.files);
  if (needed - sunk_bytes_ > limit_by_free_space() || !has_files) {
    throw formats::journal::Error(std::string("it has used up its part of the free disk space") +
                                  (has_files ? "" : ", counted in files") + " (see --disk-share)");
  }
}

void JournalSpace::set_part(DiskPart part) {
  update([&] {
    part_ = part;
    // At the size limit, `take` first makes sure that dropping is not in vain.
    if (limit() < size_limit_ || !has_files_for(0)) {
      drop_to_fit({});
    }
  });
}

bool JournalSpace::give_back() {
  bool has_dropped = false;
  update([&] {
    if (part_.share < 1) {
      const std::uint64_t before = taken_.bytes;
      largest_part_ = static_cast<std::uint64_t>(static_cast<double>(before) * part_.share);
      drop_to_fit({});
      has_dropped = taken_.bytes < before;
    }
  });
  return has_dropped;
}

void JournalSpace::take(DiskUse more) {
  update([&] {
    if (undroppable_bytes() + more.bytes > size_limit_) {
      throw formats::journal::Error("its journal reached the size limit of " +
                                    std::to_string(size_limit_ >> 10) +
                                    " KiB, with nothing left to drop (see --max-size or " +
                                    formats::journal::max_size_variable + ')');
    }
    drop_to_fit(more);
    require_free_space(more);
    taken_.bytes += more.bytes;
    taken_.files += more.files;
  });
}

std::size_t JournalSpace::take_window(std::uint64_t wanted) {
  constexpr std::size_t smallest_window = formats::journal::ThreadWriter::smallest_window_bytes;
  const std::size_t window = std::clamp<std::uint64_t>(
      wanted - wanted % smallest_window, smallest_window, formats::journal::window_bytes);
  const std::uint64_t bytes = formats::journal::ThreadWriter::head_bytes_on_disk(window);
  if (threads_ > 0) {
    require_free_space({.bytes = bytes});
  }
  taken_.bytes += bytes;
  ++taken_.files;
  ++threads_;
  return window;
}

std::size_t JournalSpace::add_thread() {
  constexpr std::uint64_t windows_per_journal = 8;
  std::size_t window = 0;
  update(
      [&] { window = take_window(limit_by_free_space() / windows_per_journal / (threads_ + 1)); });
  return window;
}

std::size_t JournalSpace::add_worker() {
  constexpr std::uint64_t usual_workers = 128;
  std::size_t window = 0;
  update([&] {
    const std::uint64_t for_all = limit() / 8;
    if (bytes_of_workers_ >= for_all) {
      throw formats::journal::Error("the threads that do not call MPI have had their share");
    }
    window = take_window(for_all / usual_workers);
    bytes_of_workers_ += formats::journal::ThreadWriter::head_bytes_on_disk(window);
  });
  return window;
}

void JournalSpace::offer(formats::journal::PinnedPath segment, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  offered_.push_back({std::move(segment), bytes});
  offered_bytes_ += bytes;
}

bool JournalSpace::is_past_start() const {
  const std::lock_guard lock(mutex_);
  return taken_.bytes >= limit() / 4 ||
         (part_.may_hide_quota && taken_.bytes >= start_under_hidden_quota);
}

std::uint64_t JournalSpace::bytes_per_segment() const {
  constexpr std::uint64_t segments = 16;
  const std::lock_guard lock(mutex_);
  // The newest segment cannot be dropped, so keep it a small part of the journal.
  return std::min(limit() / segments, taken_.bytes / 4) / std::max<std::uint64_t>(threads_, 1);
}

std::size_t JournalSpace::most_channels() const {
  constexpr std::uint64_t limit_per_channel = 512;
  constexpr std::uint64_t at_any_limit = 65536;
  const std::lock_guard lock(mutex_);
  return std::min(limit() / limit_per_channel / std::max<std::uint64_t>(threads_, 1), at_any_limit);
}

std::uint64_t JournalSpace::bytes_for_samples() const {
  const std::lock_guard lock(mutex_);
  return limit() / 8;
}

DiskUse JournalSpace::held() const {
  const std::uint64_t others = other_bytes_();
  const std::lock_guard lock(mutex_);
  return {taken_.bytes + others, taken_.files};
}

}  // namespace landfall::tracer
