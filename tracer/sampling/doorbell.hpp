// A futex on which one thread sleeps until a deadline, or until another wakes it. A signal handler
// may call `ring`.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <ctime>

namespace landfall::tracer {

class Doorbell {
 public:
  void ring() {
    if (has_rung_.exchange(1) == 0) {
      syscall(SYS_futex, &has_rung_, FUTEX_WAKE_PRIVATE, 1);
    }
  }

  /// Returns whether it has rung since the last wait. `deadline_ns` is on CLOCK_MONOTONIC.
  bool wait_until(std::int64_t deadline_ns) {
    const timespec deadline{deadline_ns / 1'000'000'000, deadline_ns % 1'000'000'000};
    syscall(SYS_futex, &has_rung_, FUTEX_WAIT_BITSET_PRIVATE, 0, &deadline, nullptr,
            FUTEX_BITSET_MATCH_ANY);
    return has_rung_.exchange(0) != 0;
  }

 private:
  std::atomic<std::uint32_t> has_rung_ = 0;
};

}  // namespace landfall::tracer
