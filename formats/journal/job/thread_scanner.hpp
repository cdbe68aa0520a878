// Finds out which threads of a process on this host are parked: see layout/thread_census.hpp.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "formats/journal/layout/thread_census.hpp"

namespace landfall::formats::journal {

/// Of a process on this host; empty if /proc does not show it.
std::vector<pid_t> threads_of(pid_t process);

/// Scans a process's threads in /proc, which neither stops nor wakes them.
class ThreadScanner {
 public:
  /// A thread counts as parked only if it has been so since the previous scan, so that no thread
  /// can have woken another unseen. Nothing where /proc does not allow the scan.
  std::optional<AwakeThreads> scan(pid_t process, const ThreadCensus& census);
  /// Scans twice, for a caller that has no previous scan.
  static std::optional<AwakeThreads> scan_twice(pid_t process, const ThreadCensus& census);

 private:
  /// How often each parked thread had gone to sleep, at the previous scan.
  std::map<pid_t, std::uint64_t> sleeps_;
};

}  // namespace landfall::formats::journal
