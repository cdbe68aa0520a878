#include "formats/journal/read/record_cursor.hpp"

#include <algorithm>

#include "formats/journal/layout/file_layout.hpp"

namespace landfall::formats::journal {

RecordCursor::RecordCursor(const HeadSnapshot& head, std::span<const Extent> extents)
    : head_(head), unopened_(extents), buffer_(window_bytes + 2 * largest_record) {}

void RecordCursor::open_next_extent() {
  const Extent& extent = unopened_.front();
  unopened_ = unopened_.subspan(1);
  file_ = nullptr;  // Close first, so that one descriptor is enough.
  file_ =
      extent.kept_open ? extent.kept_open : std::make_shared<const File>(File::open(extent.path));
  file_offset_ = extent.offset;
  unfetched_ = extent.length;
  damage_ = extent.is_damaged ? "its head is damaged or cut short" : nullptr;
}

bool RecordCursor::refill() {
  std::memmove(buffer_.data(), buffer_.data() + next_, end_ - next_);
  end_ -= next_;
  next_ = 0;
  while (end_ < largest_record && !has_fetched_all_ && damage_ == nullptr) {
    if (unfetched_ == 0 && unopened_.empty()) {
      fetch_window();
    } else if (unfetched_ == 0) {
      open_next_extent();
    } else if (head_.has_checksums) {
      fetch_block();
    } else {
      fetch_version_1();
    }
  }
  if (end_ == 0 && damage_ != nullptr) {
    fail(damage_);
  }
  return end_ > 0;
}

void RecordCursor::fetch_block() {
  LengthAndChecksum checksum;
  std::size_t count = file_->read_at(file_offset_, &checksum, sizeof checksum);
  std::vector<std::uint32_t> words(std::min(checksum.count(), window_words));
  const std::size_t bytes = words.size() * sizeof(std::uint32_t);
  count += file_->read_at(file_offset_ + sizeof checksum, words.data(), bytes);
  if (count < sizeof checksum + bytes) {
    damage_ = "it is cut short";
  } else if (words.empty() || !checksum.matches(LengthAndChecksum::of(words))) {
    // Zeros would pass the checksum, and are what a crashed host leaves of a file's end.
    damage_ = fails_its_checksum;
  } else {
    std::memcpy(buffer_.data() + end_, words.data(), bytes);
    end_ += bytes;
    file_offset_ += count;
    --unfetched_;
  }
}

void RecordCursor::fetch_version_1() {
  const std::size_t count = file_->read_at(file_offset_, buffer_.data() + end_,
                                           std::min<std::uint64_t>(unfetched_, window_bytes));
  damage_ = count == 0 ? "it is cut short" : nullptr;
  end_ += count;
  file_offset_ += count;
  unfetched_ -= count;
}

void RecordCursor::fetch_window() {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(head_.window));
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<std::byte*>(buffer_.data()) + end_);
  end_ += bytes.size();
  has_fetched_all_ = true;
  file_ = nullptr;
  damage_ = head_.damage;
}

void RecordCursor::fail(const char* cause) const {
  throw Error(file_ ? file_->path() : head_.path, cause);
}

}  // namespace landfall::formats::journal
