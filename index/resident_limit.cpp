#include "index/resident_limit.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <condition_variable>
#include <fstream>
#include <mutex>

namespace landfall::index {
namespace {

using namespace std::chrono_literals;

/// Enough for Qt's libraries, and for the frames of a few seconds' zooming.
constexpr std::int64_t most_resident_bytes = 192 << 20;
/// A pass over the events touches about 10 MB of new pages in this time.
constexpr auto between_polls = 4ms;
constexpr auto between_idle_polls = 16ms;
constexpr auto idle_after = 2s;

/// The resident bytes of all files that this process has mapped.
std::int64_t resident_file_bytes() {
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

void watch_pages(const std::stop_token& stop, const std::vector<std::span<char>>& mappings) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  std::int64_t last = 0;
  for (auto quiet = 0ms; !stop.stop_requested();) {
    const auto pause = quiet < idle_after ? between_polls : between_idle_polls;
    sleeper.wait_for(lock, stop, pause, [] { return false; });
    const std::int64_t resident = resident_file_bytes();
    quiet = std::exchange(last, resident) == resident ? quiet + pause : 0ms;
    if (resident > most_resident_bytes) {
      for (const std::span<char> mapping : mappings) {
        madvise(mapping.data(), mapping.size(), MADV_DONTNEED);
      }
    }
  }
}

}  // namespace

std::jthread limit_resident_pages(std::span<const std::unique_ptr<DataFile>> files) {
  std::vector<std::span<char>> mappings;
  std::size_t size = 0;
  for (const std::unique_ptr<DataFile>& file : files) {
    size += mappings.emplace_back(file->mapping()).size();
  }
  return size > most_resident_bytes ? std::jthread(watch_pages, std::move(mappings))
                                    : std::jthread();
}

}  // namespace landfall::index
