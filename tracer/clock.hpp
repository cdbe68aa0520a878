// The rank's clock: the processor's counter where the kernel itself trusts it, or else
// CLOCK_MONOTONIC. Either way, a tick is about a nanosecond or somewhat less.
#pragma once

#include <cstdint>
#include <ctime>

#include "formats/journal/layout/clock_map.hpp"

namespace landfall::tracer {

namespace detail {
inline bool clock_is_counter = false;
/// Arm's counter can be as slow as 25 MHz, so it is shifted left by this many bits.
inline unsigned counter_shift = 0;
}  // namespace detail

/// No later instruction begins before the earlier ones have ended.
inline void finish_instructions() {
#if defined(__x86_64__)
  __builtin_ia32_lfence();
#elif defined(__aarch64__)
  asm volatile("isb" : : : "memory");
#endif
}

inline std::int64_t read_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

[[gnu::always_inline]] inline formats::journal::Tick now() {
#if defined(__x86_64__)
  if (detail::clock_is_counter) [[likely]] {
    return __builtin_ia32_rdtsc();
  }
#elif defined(__aarch64__)
  if (detail::clock_is_counter) [[likely]] {
    // Without the barrier, which Linux has too, the counter can be read early or out of order.
    formats::journal::Tick count = 0;
    asm volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(count));
    return count << detail::counter_shift;
  }
#endif
  return static_cast<formats::journal::Tick>(read_ns(CLOCK_MONOTONIC));
}

/// Call it once, before the first reading of the clock.
void choose_clock();
formats::journal::ClockPair read_clock_pair();
/// Equal in processes that read one and the same clock.
std::uint64_t clock_domain();

}  // namespace landfall::tracer
