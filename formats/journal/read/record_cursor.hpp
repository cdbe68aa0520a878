// A buffered reader of a thread's stream, which always holds the whole of the next record. It
// accepts a block only if its checksum is right.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "formats/journal/layout/segments.hpp"
#include "formats/journal/read/head_snapshot.hpp"
#include "formats/journal/system/file.hpp"

namespace landfall::formats::journal {

class RecordCursor {
 public:
  RecordCursor(const HeadSnapshot& head, std::span<const Extent> extents);

  /// False at the stream's end. Throws Error where damage ends it.
  bool advance() { return end_ - next_ >= largest_record || refill(); }
  std::uint8_t byte(std::size_t index) const { return buffer_[next_ + index]; }

  template <class Record>
  Record take(std::size_t bytes) {
    if (bytes > end_ - next_) {
      fail("it is cut short");
    }
    Record record;
    std::memcpy(&record, buffer_.data() + next_, sizeof record);
    next_ += bytes;
    return record;
  }

  [[noreturn]] void fail(const char* cause) const;

 private:
  bool refill();
  void open_next_extent();
  void fetch_block();
  void fetch_version_1();
  void fetch_window();

  const HeadSnapshot& head_;
  std::span<const Extent> unopened_;
  std::shared_ptr<const File> file_;  ///< Null for the window.
  std::vector<std::uint8_t> buffer_;
  std::size_t next_ = 0;
  std::size_t end_ = 0;
  std::uint64_t file_offset_ = 0;
  std::uint64_t unfetched_ = 0;  ///< Of the open extent.
  bool has_fetched_all_ = false;
  const char* damage_ = nullptr;  ///< The damage that follows the fetched bytes, if any.
};

}  // namespace landfall::formats::journal
