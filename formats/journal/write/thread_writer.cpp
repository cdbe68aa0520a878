#include "formats/journal/write/thread_writer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>

#include "formats/journal/layout/segments.hpp"

namespace landfall::formats::journal {
namespace {

constexpr std::size_t window_offset = offsetof(ThreadHead, window);

/// A store into a mapping needs disk space for its whole page.
std::size_t in_whole_pages(std::size_t bytes) {
  const auto page = static_cast<std::size_t>(getpagesize());
  return (bytes + page - 1) / page * page;
}

/// The first page holds the status and at least 500 awaited handles.
std::size_t reserved_before_window(std::size_t used_window_bytes) {
  return used_window_bytes < window_bytes ? std::min(in_whole_pages(1), window_offset)
                                          : window_offset;
}

std::size_t reserved_from_window(std::size_t used_window_bytes) {
  return in_whole_pages(window_offset + used_window_bytes) - window_offset;
}

}  // namespace

ThreadWriter::ThreadWriter(const PinnedPath& path, std::size_t used_window_bytes) : path_(path) {
  const bool has_holes = used_window_bytes < window_bytes;
  const File file = File::create(path.resolve());
  file.reserve(0, reserved_before_window(used_window_bytes));
  file.reserve(window_offset, reserved_from_window(used_window_bytes));
  mapping_ = Mapping(file, 0, sizeof(ThreadHead));
  if (has_holes) {
    file.resize(sizeof(ThreadHead));
    // Read-ahead would make large pages, and the first store into one would allocate disk space for
    // its holes.
    madvise(mapping_.data(), sizeof(ThreadHead), MADV_RANDOM);
  }
  file_.emplace(path, File::open_to_write);
  head_ = new (mapping_.data()) ThreadHead;
  next_ = head_->window.data();
  end_ = next_ + used_window_bytes / sizeof(*next_);
  committed_ = head_->status.checksums.data();
  // Zeroing it takes the page faults now, not in the middle of the program's calls.
  std::fill(next_, end_, 0);
  check_mappings();
  write_back();
}

std::uint64_t ThreadWriter::head_bytes_on_disk(std::size_t used_window_bytes) {
  return reserved_before_window(used_window_bytes) + reserved_from_window(used_window_bytes);
}

void ThreadWriter::put_full_return(RecordType type, Tick duration) {
  context_.returned = context_.enter + (duration & low_bits<56>);
  put(Return{type, duration & low_bits<56>});
}

void ThreadWriter::put_and_remember(std::uint64_t head, std::uint64_t envelope, std::uint64_t bytes,
                                    std::uint64_t bytes_received, RecordType type) {
  const PackedOperation operation{head, envelope, bytes, bytes_received};
  Operation record = operation.unpacked();
  record.type = type;
  put(record, size_of(record.kind));
  if (record.kind != Kind::collective) {
    const std::uint32_t slot = slot_of(operation);
    remembered_[slot] = operation;
    put_short(ShortForm::remember, slot);
  }
}

void ThreadWriter::write_back() const {
  if (!mapping_.is_refused()) {
    return;
  }
  // These two describe the call in progress, and nothing will clear them in the file when it ends.
  ThreadHead::Status status = head_->status;
  status.awaited = {};
  status.poll_enter = {};
  const File file = File::open_to_write(path_.resolve());
  file.write_at(window_offset, head_->window.data(), committed_->count() * sizeof(*next_));
  file.write_at(0, &status, sizeof status);
}

void ThreadWriter::close() {
  mapping_ = {};
  file_->close();
}

void ThreadWriter::flush() {
  commit();
  file_size_ += file_->use([&](const File& file) {
    return write_block(file, file_size_, checksum_, head_->window.data());
  });

  ThreadHead::Status& status = head_->status;
  const std::uint64_t blocks = status.blocks.value() + 1;
  next_ = head_->window.data();
  checksum_ = {};
  committed_ = &status.checksums[blocks % 2];
  commit();
  status.blocks.publish(blocks);
  // No reader may see a new record in the window before it sees the store above.
  std::atomic_thread_fence(std::memory_order_release);
  remembered_ = {};
  put(Restart{.enter = context_.enter, .returned = context_.returned, .posted = context_.posted});
  write_back();
}

PinnedPath ThreadWriter::begin_segment(std::span<const std::uint32_t> digest) {
  const std::uint64_t blocks = head_->status.blocks.value();
  check_mappings();
  start_blocks_ = start_blocks_.value_or(blocks);
  file_->close();
  const std::filesystem::path made =
      create_segment(path_.resolve(), *start_blocks_, blocks, digest);
  PinnedPath segment = path_.parent().child(made.parent_path().filename() / made.filename());
  file_.emplace(segment, File::open_to_write);
  file_size_ = bytes_of_segment(digest);
  return segment;
}

}  // namespace landfall::formats::journal
