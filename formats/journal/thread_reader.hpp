// Reads a thread's stream of records as it stood at one moment, even while its rank runs on.
#pragma once

#include <cstring>
#include <filesystem>
#include <span>
#include <utility>
#include <vector>

#include "formats/journal/file.hpp"
#include "formats/journal/layout.hpp"
#include "formats/journal/short_forms.hpp"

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
      if (cursor.byte(0) >= static_cast<std::uint8_t>(ShortForm::padding)) {
        visit_short(cursor, visit);
      } else {
        visit_full(cursor, visit);
      }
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

    StreamContext context;
    Operation last_operation;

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
  static void visit_short(Cursor& cursor, Visitor& visit) {
    StreamContext& context = cursor.context;
    const auto word = cursor.take<std::uint32_t>();
    const std::uint32_t value = word >> 8;
    switch (static_cast<ShortForm>(word)) {
      case ShortForm::padding:
        return;
      case ShortForm::enter:
        context.enter += cursor.take<std::uint32_t>();
        return visit(Enter{.site = value, .time = context.enter});
      case ShortForm::returned:
        context.returned = context.enter + value;
        return visit(Return{.duration = value & low_bits<56>});
      case ShortForm::remember:
        context.operations[value & 0xff] = PackedOperation::of(cursor.last_operation);
        return;
      case ShortForm::operation: {
        Operation operation = context.operations[value & 0xff].unpacked();
        operation.type = static_cast<RecordType>(value >> 8);
        return visit(std::as_const(operation));
      }
      case ShortForm::posted:
        return visit(Posted{.request = ++context.posted & low_bits<48>});
      case ShortForm::reported: {
        const auto before = cursor.take<std::uint32_t>();
        return visit(
            Reported{.kind = static_cast<Kind>(value & 3),
                     .outcome = static_cast<Outcome>(value >> 2 & 3),
                     .request = (context.posted - (value >> 4)) & low_bits<48>,
                     .completed = before == unknown_completion ? 0 : context.returned - before});
      }
    }
    cursor.fail("a record is garbled");
  }

  template <class Visitor>
  static void visit_full(Cursor& cursor, Visitor& visit) {
    StreamContext& context = cursor.context;
    switch (static_cast<RecordType>(cursor.byte(0))) {
      case RecordType::enter: {
        const auto record = cursor.take<Enter>();
        context.enter = record.time;
        return visit(record);
      }
      case RecordType::returned:
      case RecordType::failed: {
        const auto record = cursor.take<Return>();
        context.returned = context.enter + record.duration;
        return visit(record);
      }
      case RecordType::begun:
      case RecordType::found:
      case RecordType::described:
        cursor.last_operation = cursor.take<Operation>(size_of(static_cast<Kind>(cursor.byte(1))));
        return visit(std::as_const(cursor.last_operation));
      case RecordType::posted: {
        const auto record = cursor.take<Posted>();
        context.posted = record.request;
        return visit(record);
      }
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
