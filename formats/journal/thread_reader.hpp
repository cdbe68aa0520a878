// Reads a thread's stream of records as it stood at one moment, even while its rank runs on.
#pragma once

#include <cstring>
#include <filesystem>
#include <span>
#include <vector>

#include "formats/journal/file.hpp"
#include "formats/journal/layout.hpp"

namespace landfall::formats::journal {

class ThreadReader {
 public:
  /// Throws Error if the file's head is unreadable.
  explicit ThreadReader(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  const ThreadHead::Status& status() const { return status_; }
  std::span<const std::uint64_t> awaited() const { return awaited_; }

  /// Calls `visit` with each record, as its own struct, in order. Throws Error at damage, having
  /// visited all that comes before it.
  template <class Visitor>
  void for_each(Visitor& visit) const {
    Cursor cursor(*this);
    while (cursor.advance()) {
      visit_one(cursor, visit);
    }
  }

 private:
  /// A buffer that moves along the stream and always holds the whole of the next record.
  class Cursor {
   public:
    explicit Cursor(const ThreadReader& reader);

    bool advance() { return (end_ - next_ >= largest_record) || refill(); }
    std::uint8_t byte(std::size_t index) const { return buffer_[next_ + index]; }

    template <class Record>
    Record take(std::size_t bytes = sizeof(Record)) {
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

    const ThreadReader& reader_;
    File file_;
    std::vector<std::uint8_t> buffer_;
    std::size_t next_ = 0;
    std::size_t end_ = 0;
    std::uint64_t fetched_ = 0;  ///< How much of the stream has entered the buffer.
  };

  template <class Visitor>
  static void visit_one(Cursor& cursor, Visitor& visit) {
    switch (static_cast<RecordType>(cursor.byte(0))) {
      case RecordType::enter:
        return visit(cursor.take<Enter>());
      case RecordType::returned:
      case RecordType::failed:
        return visit(cursor.take<Return>());
      case RecordType::begun:
      case RecordType::found:
      case RecordType::described:
        return visit(cursor.take<Operation>(size_of(static_cast<Kind>(cursor.byte(1)))));
      case RecordType::posted:
        return visit(cursor.take<Posted>());
      case RecordType::reported:
        return visit(cursor.take<Reported>());
      case RecordType::bounded:
      case RecordType::recording_on:
      case RecordType::recording_off:
        return visit(cursor.take<Moment>());
      case RecordType::polls:
        return visit(cursor.take<Polls>());
      case RecordType::pause:
        return visit(cursor.take<Pause>());
      case RecordType::sample:
        return visit(cursor.take<Sample>());
      case RecordType::skipped:
        return visit(cursor.take<Skipped>());
    }
    cursor.fail("a record is garbled");
  }

  bool try_snapshot(const File& file);

  std::filesystem::path path_;
  ThreadHead::Status status_;
  std::vector<std::uint64_t> awaited_;
  std::vector<std::uint8_t> window_;
};

}  // namespace landfall::formats::journal
