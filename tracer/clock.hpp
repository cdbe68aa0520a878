// The rank's clock: the TSC where the kernel itself trusts it, or else CLOCK_MONOTONIC.
#pragma once

#include <cstdint>
#include <ctime>

#include "formats/journal/clock_map.hpp"

namespace landfall::tracer {

namespace detail {
inline bool clock_is_tsc = false;
}

inline std::int64_t read_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

inline formats::journal::Tick now() {
#ifdef __x86_64__
  if (detail::clock_is_tsc) [[likely]] {
    return __builtin_ia32_rdtsc();
  }
#endif
  return static_cast<formats::journal::Tick>(read_ns(CLOCK_MONOTONIC));
}

/// Once, before the first reading.
void choose_clock();
formats::journal::ClockPair read_clock_pair();
/// Equal in processes that read one and the same clock.
std::uint64_t clock_domain();

}  // namespace landfall::tracer
