// Owners of file descriptors. Every failure is an Error that names the file.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

namespace landfall::formats::journal {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
  Error(const std::filesystem::path& file, const std::string& cause);
  Error(const std::filesystem::path& file, int error_number);

  bool is_lack_of_space = false;  ///< The disk or the quota is full.
};

/// Tells a file from all others that exist at the same time.
struct FileIdentity {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  /// Nothing if the descriptor is closed.
  static std::optional<FileIdentity> of(int descriptor);
  static std::optional<FileIdentity> of(const std::filesystem::path& path);
  friend bool operator==(const FileIdentity&, const FileIdentity&) = default;
};

/// Its descriptor is never 0, 1 or 2, where a program that has closed those may still print.
class File {
 public:
  using Opener = File (*)(const std::filesystem::path&);

  File() = default;
  /// Fails if it exists.
  static File create(const std::filesystem::path& path);
  /// For reading; a folder too.
  static File open(const std::filesystem::path& path);
  static File open_to_write(const std::filesystem::path& path);
  /// Creates or empties a file in an open folder, even if that has been moved.
  static File create_in(const File& folder, const std::string& name);

  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  /// For a file that stays open while the program runs. Moves it to a high descriptor, whose number
  /// the program is unlikely to reuse if it closes it. From now on, the destructor does not close
  /// it if it `is_lost`.
  void keep();
  /// Extends the process's table of descriptors for `keep`. Once there are several threads, as
  /// after MPI_Init, the kernel takes some 10 ms to do that.
  static void prepare_to_keep();
  /// Whether the descriptor of a kept file was closed by others, and may be the program's now.
  bool is_lost() const;

  const std::filesystem::path& path() const { return path_; }
  /// A path that stays valid in this process when the file is moved.
  std::filesystem::path pinned_path() const;
  int descriptor() const { return descriptor_; }
  std::uint64_t size() const;
  std::uint64_t inode() const;
  void resize(std::uint64_t bytes) const;
  /// Makes the file at least this long, and sets the disk space aside where that is possible.
  void reserve(std::uint64_t offset, std::size_t bytes) const;
  /// Returns once its contents are on the disk.
  void sync() const;

  void write_at(std::uint64_t offset, const void* data, std::size_t bytes) const;
  /// Returns an errno value or zero, and is safe in a signal handler.
  int try_write_at(std::uint64_t offset, const void* data, std::size_t bytes) const;
  /// Returns how many bytes it read: fewer than asked only at the file's end.
  std::size_t read_at(std::uint64_t offset, void* data, std::size_t bytes) const;
  std::string read_all() const;

  // Locks are advisory, and some cluster file systems have none, so safety must never depend on
  // them.
  /// Marks the file as in use until it is closed or the process ends.
  void mark_in_use() const;
  bool is_in_use() const;
  /// Whether is_in_use can know of the processes on this host.
  bool has_locks() const;
  /// Takes an exclusive lock until the file is closed. After a few seconds it goes on without one.
  void lock_exclusively() const;

 private:
  /// With a `folder`, only the last part of the path is looked up.
  File(std::filesystem::path path, int flags, const File* folder = nullptr);
  struct stat status() const;
  /// To the first free descriptor from `lowest` on. Returns false if there is none.
  bool move_up(int lowest);

  int descriptor_ = -1;
  std::filesystem::path path_;
  std::optional<FileIdentity> kept_as_;
  int kept_signal_ = 0;
};

}  // namespace landfall::formats::journal
