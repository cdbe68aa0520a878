// A file's size, from which the tracer works out the bytes that a read really got. The status does
// not always say: for a collective or a strided read, ROMIO puts the requested size there.
//
// The size comes from stat() and not from MPI_File_get_size, which makes ROMIO open the file on
// ranks where the program has asked it not to.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

namespace landfall::tracer {

/// Threads may share it. It calls stat() again only for a read beyond the size that it last saw.
class FileSize {
 public:
  /// A read-only file's size is taken at once, and any other's only when it is first read.
  void open(const char* path, bool is_read_only);
  /// Call it when the file may have shrunk.
  void forget() { seen_ = 0; }

  /// Whether the file is known to reach `end`, without asking.
  bool reaches(std::uint64_t end) const { return end <= seen_; }
  /// The size now. Empty if stat() does not find the path, as with a prefix such as "ufs:", or if
  /// it now names another file.
  std::optional<std::uint64_t> refresh();

 private:
  std::string path_;
  std::atomic<std::uint64_t> inode_ = 0;
  std::atomic<std::uint64_t> seen_ = 0;
};

}  // namespace landfall::tracer
