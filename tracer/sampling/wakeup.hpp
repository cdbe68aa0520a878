// A futex on which one thread sleeps until a deadline, or until another wakes it. A signal handler
// may call `notify`.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <ctime>

namespace landfall::tracer {

class Wakeup {
 public:
  void notify() {
    if (is_notified_.exchange(1) == 0) {
      syscall(SYS_futex, &is_notified_, FUTEX_WAKE_PRIVATE, 1);
    }
  }

  /// Returns whether it was notified since the last wait. `deadline_ns` is on CLOCK_MONOTONIC.
  bool wait_until(std::int64_t deadline_ns) {
    const timespec deadline{deadline_ns / 1'000'000'000, deadline_ns % 1'000'000'000};
    syscall(SYS_futex, &is_notified_, FUTEX_WAIT_BITSET_PRIVATE, 0, &deadline, nullptr,
            FUTEX_BITSET_MATCH_ANY);
    return is_notified_.exchange(0) != 0;
  }

 private:
  std::atomic<std::uint32_t> is_notified_ = 0;
};

}  // namespace landfall::tracer
