// Per-thread files that share a small pool of descriptors, so that the tracer does not use up the
// program's, however many threads there are.
#pragma once

#include <cstddef>
#include <mutex>

#include "formats/journal/system/kept_file.hpp"

namespace landfall::formats::journal {

class PooledFile {
 public:
  /// A thread has three such files, so two threads can keep all of theirs open.
  static constexpr std::size_t descriptors = 6;

  /// Opens nothing yet.
  PooledFile(PinnedPath path, File::Opener open);
  PooledFile(const PooledFile&) = delete;
  PooledFile& operator=(const PooledFile&) = delete;
  ~PooledFile() { close(); }

  /// Calls `work` with the open file, which it must not keep. Throws Error if it cannot be opened.
  template <class Work>
  auto use(Work work) const {
    const std::lock_guard lock(slot_.mutex);
    return work(opened());
  }

  /// Closes its descriptor, if it has one at the moment.
  void close() const;

 private:
  struct Slot {
    std::mutex mutex;
    const PooledFile* user = nullptr;
    File file;
  };

  static Slot& next_slot();
  const File& opened() const;

  PinnedPath path_;
  File::Opener open_;
  Slot& slot_;
};

}  // namespace landfall::formats::journal
