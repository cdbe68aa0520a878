// Writes one thread's records into a mapped window, and appends the window to the file when full.
// Putting a record makes no system call. Callers check for room before they put a record.
#pragma once

#include <array>
#include <bit>
#include <new>

#include "formats/hash.hpp"
#include "formats/journal/layout/file_layout.hpp"
#include "formats/journal/layout/short_forms.hpp"
#include "formats/journal/system/mapping.hpp"
#include "formats/journal/system/pooled_file.hpp"

namespace landfall::formats::journal {

class ThreadWriter {
 public:
  static constexpr std::size_t smallest_window_bytes = 16 << 10;

  /// With a smaller window, the rest of the head is a hole in the file, and takes no disk space.
  explicit ThreadWriter(const PinnedPath& path, std::size_t used_window_bytes = window_bytes);
  static std::uint64_t head_bytes_on_disk(std::size_t used_window_bytes);

  ThreadHead& head() { return *head_; }
  bool has_room(std::size_t bytes) const {
    return static_cast<std::size_t>(end_ - next_) * sizeof(*next_) >= bytes;
  }

  /// For a record that has no function of its own below. Until the next flush, the ChangeableWords
  /// of the result can be changed in place.
  template <class Record>
  Record* put(const Record& record, std::size_t bytes = sizeof(Record)) {
    if (reinterpret_cast<std::uintptr_t>(next_) % alignof(Record) != 0) {
      put_short(ShortForm::padding, 0);
    }
    const auto words = std::bit_cast<std::array<std::uint32_t, sizeof(Record) / 4>>(record);
    checksum_.bits += LengthAndChecksum::of(std::span(words).first(bytes / 4)).bits;
    auto* stored = new (next_) Record(record);
    next_ += bytes / 4;
    return stored;
  }

  /// Its sizes are zero until the caller fills them in.
  UnsizedOperation* put_unsized(PackedOperation operation) {
    const auto type = static_cast<std::uint64_t>(RecordType::begun_unsized);
    return put(UnsizedOperation{(operation.head & ~low_bits<8>) | type, operation.envelope});
  }

  void put_operation(PackedOperation operation, RecordType type) {
    const std::uint32_t slot = slot_of(operation);
    const PackedOperation& known = remembered_[slot];
    // The slots hold no collectives, so these three words are all that there is to compare.
    if (known.head == operation.head && known.envelope == operation.envelope &&
        known.bytes == operation.bytes) [[likely]] {
      put_short(ShortForm::operation, slot | static_cast<std::uint32_t>(type) << 8);
    } else {
      put_and_remember(operation.head, operation.envelope, operation.bytes,
                       operation.bytes_received, type);
    }
  }

  void put_enter(std::uint32_t site, Tick time) {
    const Tick distance = time - context_.enter;
    context_.enter = time;
    if (site < value_limit && distance <= UINT32_MAX) [[likely]] {
      put_short(ShortForm::enter, site, distance);
    } else {
      put(Enter{.site = site, .time = time});
    }
  }

  void put_return(Tick time, bool failed) {
    const Tick duration = time - context_.enter;
    if (duration < value_limit && !failed) [[likely]] {
      context_.returned = time;
      put_short(ShortForm::returned, duration);
    } else {
      put_full_return(failed ? RecordType::failed : RecordType::returned, duration);
    }
  }

  void put_withdrawal() { put_full_return(RecordType::withdrawn, 0); }

  void put_posted(RequestNumber request) {
    if (request == context_.posted + 1) [[likely]] {
      put_short(ShortForm::posted, 0);
    } else {
      put(Posted{.request = request & low_bits<48>});
    }
    context_.posted = request;
  }

  void put_reported(RequestNumber request, Kind kind, Outcome outcome, Tick completed) {
    const RequestNumber later = context_.posted - request;
    const Tick before = completed != 0 ? context_.returned - completed : unknown_completion;
    if (later < value_limit >> 4 && (before < unknown_completion || completed == 0)) [[likely]] {
      put_short(
          ShortForm::reported,
          static_cast<std::uint64_t>(kind) | static_cast<std::uint64_t>(outcome) << 2 | later << 4,
          before);
    } else {
      put(Reported{.kind = kind,
                   .outcome = outcome,
                   .request = request & low_bits<48>,
                   .completed = completed});
    }
  }

  void put_range_edge(RangeEdge edge) {
    if (const Tick distance = edge.time - context_.returned;
        distance <= UINT32_MAX && edge.name < value_limit && edge.resumes == 0) [[likely]] {
      put_short(
          edge.type == RecordType::range_begins ? ShortForm::range_begins : ShortForm::range_ends,
          edge.name, distance);
    } else {
      put(edge);
    }
  }

  /// Makes all that was put part of the stream.
  void commit() { publish(committed_->bits, checksum_.bits); }
  /// Commits, and empties the window. If it throws, the stream is still whole.
  void flush();
  /// All that was put since the last flush.
  std::span<const std::uint32_t> window() const { return {head_->window.data(), next_}; }
  /// Call it straight after a flush. Later blocks go to a new segment, whose path this returns.
  PinnedPath begin_segment(std::span<const std::uint32_t> digest);
  /// Where the mapping was refused, writes what is committed to the file.
  void write_back() const;
  /// Records can still be put, but no longer reach the file.
  void close();

 private:
  static std::uint32_t slot_of(PackedOperation operation) {
    const std::uint64_t sum = operation.head + operation.envelope * 9 + operation.bytes * 1027;
    return static_cast<std::uint32_t>(fibonacci_hash(sum, 8));
  }

  template <class... More>
  void put_short(ShortForm form, std::uint64_t value, More... more) {
    put_word(static_cast<std::uint32_t>(form) | static_cast<std::uint32_t>(value) << 8);
    (put_word(static_cast<std::uint32_t>(more)), ...);
  }

  void put_word(std::uint32_t word) {
    *next_++ = word;
    checksum_.add(word);
  }

  void put_full_return(RecordType type, Tick duration);
  /// Takes the operation as four words: a struct would make callers keep it in memory, only for
  /// this rare case.
  void put_and_remember(std::uint64_t head, std::uint64_t envelope, std::uint64_t bytes,
                        std::uint64_t bytes_received, RecordType type);

  ThreadHead* head_ = nullptr;
  std::uint32_t* next_ = nullptr;
  std::uint32_t* end_ = nullptr;
  LengthAndChecksum checksum_;              ///< Of all that was put into the window.
  LengthAndChecksum* committed_ = nullptr;  ///< The window's checksum in the head.
  StreamContext context_;
  std::uint64_t file_size_ = sizeof(ThreadHead);
  PinnedPath path_;
  std::optional<std::uint64_t> start_blocks_;  ///< Known from the first segment on.
  std::optional<PooledFile> file_;             ///< The one that gets the blocks.
  Mapping mapping_;
  std::array<PackedOperation, operation_slots> remembered_{};
};

}  // namespace landfall::formats::journal
