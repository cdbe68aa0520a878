// Writes one thread's records into a mapped window, and appends the window to the file when full.
// Only flush() makes a system call.
#pragma once

#include <atomic>
#include <cstring>
#include <filesystem>
#include <new>

#include "formats/journal/file.hpp"
#include "formats/journal/layout.hpp"

namespace landfall::formats::journal {

/// A store that a reader of the file sees only after all earlier ones, wherever a kill strikes.
template <class T>
void publish(T& field, T value) {
  std::atomic_ref(field).store(value, std::memory_order_release);
}

class ThreadWriter {
 public:
  explicit ThreadWriter(const std::filesystem::path& path);

  ThreadHead& head() { return *head_; }
  bool has_room(std::size_t bytes) const { return used_ + bytes <= window_bytes; }

  /// The caller has checked for room. The result can be changed in place until the next flush.
  template <class Record>
  Record* put(const Record& record) {
    auto* stored = new (head_->window.data() + used_) Record(record);
    used_ += sizeof(Record);
    return stored;
  }

  Operation* put(const Operation& operation, RecordType type) {
    Operation* stored = put(operation);
    stored->type = type;
    used_ -= sizeof(Operation) - size_of(operation.kind);
    return stored;
  }

  /// Makes all that was put part of the stream.
  void commit() { publish(head_->status.written, flushed_ + used_); }
  /// Commits, and empties the window. If it throws, the stream is still whole.
  void flush();

 private:
  File file_;
  Mapping mapping_;
  ThreadHead* head_;
  std::uint64_t flushed_ = 0;
  std::size_t used_ = 0;
};

}  // namespace landfall::formats::journal
