#include "formats/journal/system/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>

namespace landfall::formats::journal {
namespace fs = std::filesystem;
namespace {

/// Resolves a pinned path (/proc/self/fd/N), which would mean nothing to a user.
std::string shown(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(path, error);
  return path.native().starts_with("/proc/") && !error ? real : path;
}

/// Writing past `ulimit -f` would raise SIGXFSZ and end the traced job.
bool is_past_size_limit(std::uint64_t end) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && end > limit.rlim_cur;
}

void check_size_limit(const fs::path& path, std::uint64_t end) {
  if (is_past_size_limit(end)) {
    throw Error(path, EFBIG);
  }
}

/// Near the end of the usual 1,024, so that the process's table of descriptors stays small.
int lowest_kept_descriptor() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const auto end = static_cast<int>(std::min<rlim_t>(limit.rlim_cur, 1024));
  return std::max(end - 16, STDERR_FILENO + 1);
}

std::optional<FileIdentity> identity_at(int folder, const char* path, int flags) {
  // On a network file system, stat would first write back the file's data and ask for its size.
  if (struct statx found{};
      statx(folder, path, flags | AT_STATX_DONT_SYNC, STATX_INO, &found) == 0) {
    return FileIdentity{makedev(found.stx_dev_major, found.stx_dev_minor), found.stx_ino};
  }
  if (struct stat found{}; fstatat(folder, path, &found, flags) == 0) {
    return FileIdentity{found.st_dev, found.st_ino};
  }
  return std::nullopt;
}

}  // namespace

Error::Error(const fs::path& file, const std::string& cause)
    : std::runtime_error(shown(file) + ": " + cause) {}

Error::Error(const fs::path& file, int error_number)
    : Error(file, std::generic_category().message(error_number)) {
  is_lack_of_space = error_number == ENOSPC || error_number == EDQUOT;
}

std::optional<FileIdentity> FileIdentity::of(int descriptor) {
  return identity_at(descriptor, "", AT_EMPTY_PATH);
}

std::optional<FileIdentity> FileIdentity::of(const fs::path& path) {
  return identity_at(AT_FDCWD, path.c_str(), 0);
}

File::File(fs::path path, int flags, const File* folder) : path_(std::move(path)) {
  const fs::path name = folder != nullptr ? path_.filename() : path_;
  descriptor_ = folder != nullptr
                    ? openat(folder->descriptor_, name.c_str(), flags | O_CLOEXEC, 0666)
                    : ::open(name.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    throw Error(path_, errno);
  }
  if (descriptor_ <= STDERR_FILENO && !move_up(STDERR_FILENO + 1)) {
    close(descriptor_);
    throw Error(path_, EMFILE);
  }
}

bool File::move_up(int lowest) {
  const int higher = fcntl(descriptor_, F_DUPFD_CLOEXEC, lowest);
  if (higher >= 0) {
    close(std::exchange(descriptor_, higher));
  }
  return higher >= 0;
}

void File::keep() {
  if (const int lowest = lowest_kept_descriptor(); descriptor_ < lowest) {
    move_up(lowest);
  }
  // The inode alone does not identify it, since the program may open the same file, or one that
  // reuses a removed file's inode. So also mark the open file with F_SETSIG, which has no effect
  // without O_ASYNC.
  fcntl(descriptor_, F_SETSIG, SIGWINCH);
  kept_signal_ = fcntl(descriptor_, F_GETSIG);
  kept_as_ = FileIdentity::of(descriptor_);
}

void File::prepare_to_keep() {
  try {
    File("/", O_PATH).move_up(lowest_kept_descriptor());
  } catch (const Error&) {
    // No descriptor is free, which the first real file will show.
  }
}

bool File::is_lost() const {
  return descriptor_ < 0 || (kept_as_ && (fcntl(descriptor_, F_GETSIG) != kept_signal_ ||
                                          FileIdentity::of(descriptor_) != kept_as_));
}

File File::create(const fs::path& path) {
  return {path, O_RDWR | O_CREAT | O_EXCL};
}

File File::create_in(const File& folder, const std::string& name) {
  return {folder.path_ / name, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW, &folder};
}

File File::open(const fs::path& path) {
  return {path, O_RDONLY | O_NONBLOCK};
}

File File::open_to_write(const fs::path& path) {
  return {path, O_RDWR};
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  std::swap(kept_as_, other.kept_as_);
  std::swap(kept_signal_, other.kept_signal_);
  return *this;
}

File::~File() {
  if (!is_lost()) {
    close(descriptor_);
  }
}

fs::path File::pinned_path() const {
  return "/proc/self/fd/" + std::to_string(descriptor_);
}

struct stat File::status() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) {
    throw Error(path_, errno);
  }
  return status;
}

std::uint64_t File::size() const {
  return static_cast<std::uint64_t>(status().st_size);
}

std::uint64_t File::inode() const {
  return status().st_ino;
}

void File::resize(std::uint64_t bytes) const {
  check_size_limit(path_, bytes);
  if (ftruncate(descriptor_, static_cast<off_t>(bytes)) != 0) {
    throw Error(path_, errno);
  }
}

void File::reserve(std::uint64_t offset, std::size_t bytes) const {
  check_size_limit(path_, offset + bytes);
  int error = 0;
  do {
    error = posix_fallocate(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(bytes));
  } while (error == EINTR);
  if (error == ENOSYS || error == EINVAL || error == EOPNOTSUPP) {
    resize(std::max(size(), offset + bytes));
  } else if (error != 0) {
    throw Error(path_, error);
  }
}

void File::sync() const {
  // EINVAL comes from a file system that has nothing to wait for.
  if (fsync(descriptor_) != 0 && errno != EINVAL) {
    throw Error(path_, errno);
  }
}

void File::write_at(std::uint64_t offset, const void* data, std::size_t bytes) const {
  if (const int error = try_write_at(offset, data, bytes); error != 0) {
    throw Error(path_, error);
  }
}

int File::try_write_at(std::uint64_t offset, const void* data, std::size_t bytes) const {
  if (is_past_size_limit(offset + bytes)) {
    return EFBIG;
  }
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = pwrite(descriptor_, static_cast<const char*>(data) + done, bytes - done,
                                 static_cast<off_t>(offset + done));
    if (count >= 0) {
      done += static_cast<std::size_t>(count);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

std::size_t File::read_at(std::uint64_t offset, void* data, std::size_t bytes) const {
  std::size_t done = 0;
  while (done < bytes) {
    const ssize_t count = pread(descriptor_, static_cast<char*>(data) + done, bytes - done,
                                static_cast<off_t>(offset + done));
    if (count == 0) {
      break;
    }
    if (count > 0) {
      done += static_cast<std::size_t>(count);
    } else if (errno != EINTR) {
      throw Error(path_, errno);
    }
  }
  // A running rank stores into the same pages, and on Arm a system call does not order loads.
  std::atomic_thread_fence(std::memory_order_acquire);
  return done;
}

std::string File::read_all() const {
  std::string bytes(size(), '\0');
  bytes.resize(read_at(0, bytes.data(), bytes.size()));
  return bytes;
}

void File::mark_in_use() const {
  struct flock lock {};
  lock.l_type = F_RDLCK;
  fcntl(descriptor_, F_OFD_SETLK, &lock);
}

bool File::is_in_use() const {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  return fcntl(descriptor_, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool File::has_locks() const {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  return fcntl(descriptor_, F_OFD_GETLK, &lock) == 0;
}

void File::lock_exclusively() const {
  for (int attempt = 0; attempt < 5000; ++attempt) {
    if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
      return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace landfall::formats::journal
