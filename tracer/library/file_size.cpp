#include "tracer/library/file_size.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

namespace landfall::tracer {

void FileSize::open(const char* path, bool is_read_only) {
  std::error_code error;
  path_ = std::filesystem::absolute(path, error);
  inode_ = 0;
  forget();
  if (is_read_only) {
    refresh();
  }
}

std::optional<std::uint64_t> FileSize::refresh() {
  const int programs_errno = errno;
  struct stat status {};
  const bool is_file = stat(path_.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  errno = programs_errno;
  std::uint64_t inode = 0;
  if (!is_file ||
      (!inode_.compare_exchange_strong(inode, status.st_ino) && inode != status.st_ino)) {
    return std::nullopt;
  }
  return seen_ = static_cast<std::uint64_t>(status.st_size);
}

}  // namespace landfall::tracer
