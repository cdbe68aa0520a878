// How much of a read the file really has. A read's status does not always say: for a collective or
// a strided read, ROMIO puts the requested size there.
//
// The size comes from stat() and not from MPI_File_get_size, which makes ROMIO open the file on
// ranks where the program has asked it not to.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

namespace landfall::tracer {

/// Threads may share it. It asks the file system only about bytes that it has not yet seen there.
class FileSize {
 public:
  /// A file that is open for writing is left alone until it is read.
  void open(const char* path, bool is_read_only);
  /// Call it when the file may have shrunk.
  void forget() { seen_ = 0; }

  /// Whether the file is known to reach `end`, without asking.
  bool reaches(std::uint64_t end) const { return end <= seen_; }
  /// The size now. Empty if the path leads nowhere, or to another file than it did.
  std::optional<std::uint64_t> look();

 private:
  std::string path_;
  std::atomic<std::uint64_t> inode_ = 0;
  std::atomic<std::uint64_t> seen_ = 0;
};

}  // namespace landfall::tracer
