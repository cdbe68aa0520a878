#include "formats/journal/system/kept_file.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <chrono>
#include <thread>

namespace landfall::formats::journal {

std::filesystem::path PinnedPath::resolve() const {
  if (folder_ == nullptr) {
    return rest_;
  }
  return rest_.empty() ? folder_->pinned_path() : folder_->pinned_path() / rest_;
}

KeptFile::KeptFile(File file, PinnedPath path, File::Opener reopen)
    : file_(std::move(file)),
      path_(std::move(path)),
      reopen_(reopen),
      identity_(FileIdentity::of(file_.descriptor())) {
  file_.keep();
}

KeptFile::~KeptFile() {
  if (lock_holder_ != nullptr) {
    munmap(lock_holder_, 1);
  }
}

const File& KeptFile::opened() const {
  if (file_.is_lost()) {
    file_ = {};  // First, since the new descriptor may get the same number.
    File again = reopen_(path_.resolve());
    if (FileIdentity::of(again.descriptor()) != identity_) {
      throw Error(again.path(), "the program closed it, and another file has taken its name");
    }
    again.keep();
    if (is_marked_in_use_) {
      again.mark_in_use();
    }
    file_ = std::move(again);
  }
  return file_;
}

std::unique_lock<std::recursive_mutex> KeptFile::lock_or_give_up() const {
  std::unique_lock lock(mutex_, std::defer_lock);
  for (int naps = 0; !lock.try_lock(); ++naps) {
    if (naps == 1000) {
      throw Error(path_.resolve(), EDEADLK);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return lock;
}

std::filesystem::path KeptFile::pinned_path() const try {
  return use_in_handler([](const File& file) { return file.pinned_path(); });
} catch (const Error&) {
  // Reopening may have failed only because no descriptor is free, so try the plain path.
  const std::filesystem::path path = path_.resolve();
  return FileIdentity::of(path) == identity_ ? path : "/proc/self/fd/closed-by-the-program";
}

void KeptFile::mark_in_use() {
  use([this](const File& file) {
    file.mark_in_use();
    is_marked_in_use_ = true;
    // A lock lasts as long as anything refers to the open file, and a mapping does. A folder cannot
    // be mapped, so it is without its mark until it is opened again.
    void* holder = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, file.descriptor(), 0);
    lock_holder_ = holder != MAP_FAILED ? holder : nullptr;
  });
}

}  // namespace landfall::formats::journal
