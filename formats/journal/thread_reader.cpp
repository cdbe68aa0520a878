#include "formats/journal/thread_reader.hpp"

#include <algorithm>

namespace landfall::formats::journal {
namespace {

ThreadHead::Status read_status(const File& file) {
  ThreadHead::Status status;
  if (file.read_at(0, &status, sizeof status) != sizeof status) {
    throw Error(file.path(), "it is empty or cut short");
  }
  status.signature.check(file.path());
  return status;
}

}  // namespace

ThreadReader::ThreadReader(const std::filesystem::path& path) : path_(path) {
  const File file = File::open(path);
  for (int attempt = 0; attempt < 100; ++attempt) {
    if (try_snapshot(file)) {
      return;
    }
  }
  throw Error(path, "its head is garbled");
}

bool ThreadReader::try_snapshot(const File& file) {
  status_ = read_status(file);
  if (status_.written - status_.flushed > window_bytes || status_.flushed > status_.written) {
    return false;
  }
  awaited_.resize(std::min<std::uint64_t>(status_.awaited_count, most_awaited));
  file.read_at(offsetof(ThreadHead, awaited), awaited_.data(),
               awaited_.size() * sizeof(std::uint64_t));
  window_.resize(status_.written - status_.flushed);
  window_.resize(file.read_at(offsetof(ThreadHead, window), window_.data(), window_.size()));

  const ThreadHead::Status after = read_status(file);
  if (after.written != status_.written) {
    awaited_.clear();
  }
  if (after.flushed > status_.flushed && after.written >= after.flushed) {
    // The rank has reused the window meanwhile, but all that it held is now in the file.
    status_.flushed = status_.written;
    window_.clear();
  }
  return true;
}

ThreadReader::Cursor::Cursor(const ThreadReader& reader)
    : reader_(reader),
      file_(File::open(reader.path_)),
      buffer_(window_bytes + 2 * largest_record) {}

bool ThreadReader::Cursor::refill() {
  std::memmove(buffer_.data(), buffer_.data() + next_, end_ - next_);
  end_ -= next_;
  next_ = 0;

  const ThreadHead::Status& status = reader_.status_;
  std::size_t count = 0;
  if (fetched_ < status.flushed) {
    count = file_.read_at(sizeof(ThreadHead) + fetched_, buffer_.data() + end_,
                          std::min<std::uint64_t>(status.flushed - fetched_, window_bytes));
  } else if (fetched_ == status.flushed) {
    count = reader_.window_.size();
    std::copy_n(reader_.window_.data(), count, buffer_.data() + end_);
  }
  fetched_ += count;
  end_ += count;
  if (end_ == 0 && fetched_ < status.written) {
    fail("it is cut short");
  }
  return end_ > 0;
}

void ThreadReader::Cursor::fail(const char* cause) const {
  throw Error(reader_.path_, cause);
}

}  // namespace landfall::formats::journal
