#include "formats/free_memory.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>

#include "formats/journal/system/environment.hpp"

namespace landfall::formats {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint64_t kibibyte = 1024;

/// The number that follows the word `key` in one of the kernel's files, or that opens the file.
std::optional<std::uint64_t> number_in(const fs::path& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  std::uint64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

std::uint64_t left_of(std::uint64_t limit, std::uint64_t used) {
  return limit - std::min(limit, used);
}

std::uint64_t free_on_host() {
  const std::optional<std::uint64_t> memory = number_in("/proc/meminfo", "MemAvailable:");
  const std::uint64_t swap = number_in("/proc/meminfo", "SwapFree:").value_or(0);
  return memory ? (*memory + swap) * kibibyte : unlimited;
}

/// The files in which one version of cgroups keeps a group's limit. The page cache can be
/// reclaimed, so only anonymous memory counts as used.
struct GroupFiles {
  const char* line_marker;  ///< In /proc/self/cgroup, before the group's path.
  const char* root;
  const char* limit;
  const char* used_key;  ///< In memory.stat.
};

std::uint64_t free_in_groups(const GroupFiles& files) {
  std::uint64_t least = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::size_t marker = line.find(files.line_marker);
    if (marker == std::string::npos) {
      continue;
    }
    fs::path folder = files.root;
    // The first step is the root, which in a container has the limit.
    for (const fs::path& step : fs::path(line.substr(line.find('/', marker)))) {
      folder /= step.relative_path();
      if (const std::optional<std::uint64_t> limit = number_in(folder / files.limit)) {
        const std::uint64_t used = number_in(folder / "memory.stat", files.used_key).value_or(0);
        least = std::min(least, left_of(*limit, used));
      }
    }
  }
  return least;
}

std::uint64_t free_under_limit(decltype(RLIMIT_AS) resource, const char* used_key) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
    return unlimited;
  }
  return left_of(limit.rlim_cur, number_in("/proc/self/status", used_key).value_or(0) * kibibyte);
}

std::uint64_t free_addresses() {
  // glibc reserves a heap and a stack for each thread.
  constexpr std::uint64_t per_thread = 72 << 20;
  const std::uint64_t left = free_under_limit(RLIMIT_AS, "VmSize:");
  return left - std::min(left / 2, per_thread * std::thread::hardware_concurrency());
}

}  // namespace

std::uint64_t free_memory(std::size_t processes) {
  if (const std::string text = journal::variable(memory_variable); !text.empty()) {
    const std::optional<std::uint64_t> size = journal::parse_size(text);
    if (!size) {
      throw std::runtime_error(std::string(memory_variable) + ": " + text +
                               " is not a size such as 500M or 8G");
    }
    return *size;
  }
  const std::uint64_t shared =
      std::min({free_on_host(), free_in_groups({"0::/", "/sys/fs/cgroup", "memory.max", "anon"}),
                free_in_groups(
                    {":memory:/", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"})});
  return std::min({shared / processes, free_addresses(), free_under_limit(RLIMIT_DATA, "VmData:")});
}

}  // namespace landfall::formats
