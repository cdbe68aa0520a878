// Files and folders that the tracer keeps open inside a program. The program may close any
// descriptor and reuse its number, so each use first checks that the descriptor is still the
// tracer's.
#pragma once

#include <concepts>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>

#include "formats/journal/system/file.hpp"

namespace landfall::formats::journal {

class KeptFile;

/// A plain path, or one within a kept folder, which it follows when that is moved.
class PinnedPath {
 public:
  PinnedPath() = default;
  template <std::convertible_to<std::filesystem::path> Path>
  PinnedPath(const Path& path) : rest_(path) {}
  PinnedPath(std::shared_ptr<const KeptFile> folder, std::filesystem::path within)
      : folder_(std::move(folder)), rest_(std::move(within)) {}

  /// The result may hold a descriptor's number, so do not keep it while the program runs on.
  std::filesystem::path resolve() const;
  PinnedPath child(const std::filesystem::path& name) const { return {folder_, rest_ / name}; }
  PinnedPath parent() const { return {folder_, rest_.parent_path()}; }

 private:
  std::shared_ptr<const KeptFile> folder_;
  std::filesystem::path rest_;
};

/// Any thread may use it.
class KeptFile {
 public:
  /// If the program closes `file`, it is opened again as `reopen(path)`.
  KeptFile(File file, PinnedPath path, File::Opener reopen);
  KeptFile(const KeptFile&) = delete;
  KeptFile& operator=(const KeptFile&) = delete;
  ~KeptFile();

  /// Calls `work` with the open file, which it must not keep. Throws Error if it was closed and
  /// cannot be opened again.
  template <class Work>
  auto use(Work work) const {
    const std::lock_guard lock(mutex_);
    return work(opened());
  }

  /// Like `use`, for a signal handler, which may have interrupted its own thread just as that took
  /// the lock. So it throws Error if it has waited for a second.
  template <class Work>
  auto use_in_handler(Work work) const {
    const std::unique_lock lock = lock_or_give_up();
    return work(opened());
  }

  /// A path to this very file, or else one that does not exist. A signal handler may call it.
  std::filesystem::path pinned_path() const;
  /// Like File::mark_in_use, but the lock survives if the program closes the descriptor.
  void mark_in_use();

 private:
  const File& opened() const;
  std::unique_lock<std::recursive_mutex> lock_or_give_up() const;

  mutable std::recursive_mutex mutex_;
  mutable File file_;
  PinnedPath path_;
  File::Opener reopen_;
  std::optional<FileIdentity> identity_;
  bool is_marked_in_use_ = false;
  void* lock_holder_ = nullptr;
};

}  // namespace landfall::formats::journal
