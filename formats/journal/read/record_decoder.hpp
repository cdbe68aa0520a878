// Decodes the bytes of a thread's stream into records, and expands the short forms.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <tuple>
#include <utility>

#include "formats/journal/layout/short_forms.hpp"
#include "formats/journal/system/file.hpp"

namespace landfall::formats::journal {

/// A cursor on whole records in memory. It has the functions of RecordCursor.
class WordCursor {
 public:
  explicit WordCursor(std::span<const std::uint32_t> words) : rest_(std::as_bytes(words)) {}

  bool advance() const { return !rest_.empty(); }
  std::size_t bytes_left() const { return rest_.size(); }
  std::uint8_t byte(std::size_t index) const { return static_cast<std::uint8_t>(rest_[index]); }

  template <class Record>
  Record take(std::size_t bytes) {
    if (bytes > rest_.size()) {
      fail("a record is cut short");
    }
    Record record;
    std::memcpy(static_cast<void*>(&record), rest_.data(), bytes);
    rest_ = rest_.subspan(bytes);
    return record;
  }

  [[noreturn]] static void fail(const char* cause) { throw Error(cause); }

 private:
  std::span<const std::byte> rest_;
};

inline Polls grown(const GrowingPolls& stored) {
  return {.joins = stored.joins,
          .site = stored.site,
          .first_enter = stored.first_enter,
          .last_return = stored.first_enter + stored.length.value(),
          .count = stored.count.value(),
          .inside = stored.inside.value()};
}

inline Fold grown(const GrowingFold& stored) {
  const bool is_range = stored.key.kind == FoldKind::range;
  const std::uint64_t amount = stored.amount.value();
  return {.key = stored.key,
          .first_enter = stored.first_enter,
          .last_return = stored.first_enter + stored.length.value(),
          .count = stored.count.value(),
          .inside = stored.inside.value(),
          .bytes = is_range ? 0 : amount,
          .open_since = is_range && amount != 0 ? stored.first_enter + amount - 1 : 0};
}

template <class Cursor, class Visitor>
class RecordDecoder {
 public:
  /// The stream ends before the first call that is entered or returns after `cut`.
  RecordDecoder(Cursor& cursor, Visitor& visit, Tick cut, bool has_checksums)
      : cursor_(cursor), visit_(visit), cut_(cut), has_checksums_(has_checksums) {}

  /// Calls the visitor with each record, as its own struct, in order. Returns false if the cut has
  /// left any out. Throws Error at damage, having visited all that is known to be sound before it.
  bool run() {
    while (!has_reached_cut_ && cursor_.advance()) {
      if (cursor_.byte(0) >= static_cast<std::uint8_t>(ShortForm::padding)) {
        visit_short();
      } else {
        visit_full();
      }
    }
    return !has_reached_cut_;
  }

  /// Continues in a window where another decoder has stopped. Operations that only that one had
  /// remembered come out empty.
  void resume(const Restart& at) {
    std::tie(context_.enter, context_.returned, context_.posted) =
        std::tie(at.enter, at.returned, at.posted);
  }
  Restart position() const {
    return {.enter = context_.enter, .returned = context_.returned, .posted = context_.posted};
  }

 private:
  void visit_short();
  void visit_full();

  /// Visits the record, or ends the stream if `time` lies after the cut.
  void visit_or_end(Tick time, const auto& record) {
    if (time <= cut_) [[likely]] {
      return visit_(record);
    }
    has_reached_cut_ = true;
  }

  /// Skips a record that lies after the cut, but reads on: it can stand among an earlier call's
  /// results, or inside a run of polls.
  void visit_or_skip(Tick time, const auto& record) {
    if (time <= cut_) {
      visit_(record);
    }
  }

  template <class Record>
  Record take(std::size_t bytes = sizeof(Record)) {
    return cursor_.template take<Record>(bytes);
  }

  static Operation sized(const UnsizedOperation& stored) {
    Operation operation = PackedOperation{stored.head, stored.envelope, stored.bytes.value(),
                                          stored.bytes_received.value()}
                              .unpacked();
    operation.type = RecordType::begun;
    return operation;
  }

  static std::array<Operation, operation_slots> no_operations() {
    std::array<Operation, operation_slots> operations;
    operations.fill(PackedOperation().unpacked());
    return operations;
  }

  Cursor& cursor_;
  Visitor& visit_;
  Tick cut_;
  bool has_checksums_;
  bool has_reached_cut_ = false;
  StreamContext context_;
  Operation last_operation_;
  std::array<Operation, operation_slots> remembered_ = no_operations();
};

/// Visits the records of one window, or of its first part.
template <class Visitor>
void for_each_record(std::span<const std::uint32_t> window, Visitor& visit) {
  WordCursor cursor(window);
  RecordDecoder(cursor, visit, UINT64_MAX, true).run();
}

template <class Cursor, class Visitor>
void RecordDecoder<Cursor, Visitor>::visit_short() {
  const auto word = take<std::uint32_t>();
  const std::uint32_t value = word >> 8;
  switch (static_cast<ShortForm>(word)) {
    case ShortForm::padding:
      return;
    case ShortForm::enter:
      context_.enter += take<std::uint32_t>();
      return visit_or_end(context_.enter, Enter{.site = value, .time = context_.enter});
    case ShortForm::returned:
      context_.returned = context_.enter + value;
      return visit_or_end(context_.returned, Return{.duration = value & low_bits<56>});
    case ShortForm::remember:
      remembered_[value & 0xff] = last_operation_;
      return;
    case ShortForm::operation: {
      // Store the type only if it differs. Visitors copy the operation whole, which stalls the CPU
      // straight after a store to a part of it.
      Operation& operation = remembered_[value & 0xff];
      if (const auto type = static_cast<RecordType>(value >> 8); operation.type != type) {
        operation.type = type;
      }
      return visit_(std::as_const(operation));
    }
    case ShortForm::posted:
      return visit_(Posted{.request = ++context_.posted & low_bits<48>});
    case ShortForm::reported: {
      const auto before = take<std::uint32_t>();
      return visit_(
          Reported{.kind = static_cast<Kind>(value & 3),
                   .outcome = static_cast<Outcome>(value >> 2 & 3),
                   .request = (context_.posted - (value >> 4)) & low_bits<48>,
                   .completed = before == unknown_completion ? 0 : context_.returned - before});
    }
    case ShortForm::range_begins:
    case ShortForm::range_ends: {
      const bool begins = static_cast<ShortForm>(word) == ShortForm::range_begins;
      const RangeEdge edge{.type = begins ? RecordType::range_begins : RecordType::range_ends,
                           .name = value,
                           .time = context_.returned + take<std::uint32_t>()};
      return visit_or_end(edge.time, edge);
    }
  }
  cursor_.fail("a record is garbled");
}

template <class Cursor, class Visitor>
void RecordDecoder<Cursor, Visitor>::visit_full() {
  switch (static_cast<RecordType>(cursor_.byte(0))) {
    case RecordType::enter: {
      const auto record = take<Enter>();
      context_.enter = record.time;
      return visit_or_end(record.time, record);
    }
    case RecordType::returned:
    case RecordType::failed:
    case RecordType::withdrawn: {
      const auto record = take<Return>();
      context_.returned = context_.enter + record.duration;
      return visit_or_end(context_.returned, record);
    }
    case RecordType::begun:
    case RecordType::found:
    case RecordType::described:
      last_operation_ = take<Operation>(size_of(static_cast<Kind>(cursor_.byte(1))));
      return visit_(std::as_const(last_operation_));
    case RecordType::begun_unsized: {
      const Operation operation = sized(take<UnsizedOperation>());
      return visit_(operation);
    }
    case RecordType::posted: {
      const auto record = take<Posted>();
      context_.posted = record.request;
      return visit_(record);
    }
    case RecordType::reported:
      return visit_(take<Reported>());
    case RecordType::bounded:
      return visit_(take<Moment>());
    case RecordType::recording_on:
    case RecordType::recording_off: {
      const auto record = take<Moment>();
      return visit_or_end(record.time, record);
    }
    case RecordType::polls: {
      const Polls record = has_checksums_ ? grown(take<GrowingPolls>()) : take<Polls>();
      return visit_or_end(record.first_enter, record);
    }
    case RecordType::pause: {
      const auto record = take<Pause>();
      return visit_or_skip(record.begin, record);
    }
    case RecordType::scheduler: {
      const auto record = take<SchedulerReading>();
      return visit_or_skip(record.time, record);
    }
    case RecordType::sample: {
      const auto record = take<Sample>();
      return visit_or_skip(record.time, record);
    }
    case RecordType::scattered:
      return visit_(take<Scattered>());
    case RecordType::restart:
      return resume(take<Restart>());
    case RecordType::gap_begins:
    case RecordType::gap_ends: {
      auto record = take<Gap>();
      has_reached_cut_ = record.end > cut_;
      record.end = std::min(record.end, cut_);
      return visit_or_skip(record.begin, record);
    }
    case RecordType::total:
      return visit_(take<Total>());
    case RecordType::skipped:
    case RecordType::truncated:
      return visit_(take<Skipped>());
    case RecordType::range_begins:
    case RecordType::range_ends: {
      const auto record = take<RangeEdge>();
      return visit_or_end(record.time, record);
    }
    case RecordType::fold: {
      const Fold record = grown(take<GrowingFold>());
      return visit_or_end(record.first_enter, record);
    }
  }
  cursor_.fail("a record is garbled");
}

}  // namespace landfall::formats::journal
