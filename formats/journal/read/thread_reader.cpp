#include "formats/journal/read/thread_reader.hpp"

namespace landfall::formats::journal {

ThreadReader::ThreadReader(const std::filesystem::path& path, bool may_drop_more) {
  constexpr int tries = 100;
  for (int attempt = 0; attempt < tries; ++attempt) {
    head_ = read_head(path);
    if (std::optional<StoredStream> stored = locate_stream(path, head_.flushed, may_drop_more)) {
      stored_ = *std::move(stored);
      return;
    }
  }
  throw Error(path, "its segments do not fit it, or were dropped while they were read");
}

}  // namespace landfall::formats::journal
