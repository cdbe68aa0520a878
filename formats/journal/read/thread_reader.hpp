// Reads a thread's stream of records as it stood at one moment, even while its rank runs on.
#pragma once

#include <filesystem>

#include "formats/journal/read/record_cursor.hpp"
#include "formats/journal/read/record_decoder.hpp"

namespace landfall::formats::journal {

class ThreadReader {
 public:
  /// Throws Error if the file's head is unreadable. With `may_drop_more` the segments are kept
  /// open, so that a running rank cannot remove them before they are read.
  explicit ThreadReader(const std::filesystem::path& path, bool may_drop_more = false);

  const std::filesystem::path& path() const { return head_.path; }
  /// Its poll and its awaited handles are those at the stream's end.
  const HeadSnapshot& head() const { return head_; }
  bool has_gap() const { return stored_.has_gap; }

  /// From now on, the stream ends before the first call that is entered or returns after `time`.
  void cut_at(Tick time) { cut_ = time; }
  Tick cut() const { return cut_; }

  /// See RecordDecoder::run.
  template <class Visitor>
  bool for_each(Visitor& visit) const {
    RecordCursor cursor(head_, stored_.extents);
    return RecordDecoder(cursor, visit, cut_, head_.has_checksums).run();
  }

 private:
  HeadSnapshot head_;
  StoredStream stored_;
  Tick cut_ = UINT64_MAX;
};

}  // namespace landfall::formats::journal
