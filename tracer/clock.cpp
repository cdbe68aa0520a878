#include "tracer/clock.hpp"

#include <filesystem>

#include "formats/hash.hpp"
#include "formats/journal/system/environment.hpp"

namespace landfall::tracer {

namespace journal = formats::journal;
using journal::first_line;

namespace {

#ifdef __aarch64__

constexpr const char* counter_name = "arch_sys_counter";

unsigned shift_to_gigahertz() {
  std::uint64_t hertz = 0;
  asm volatile("mrs %0, cntfrq_el0" : "=r"(hertz));
  unsigned shift = 0;
  // Firmware may have left it unset.
  while (hertz != 0 && hertz << shift < 1'000'000'000) {
    ++shift;
  }
  return shift;
}

#else

constexpr const char* counter_name = "tsc";

unsigned shift_to_gigahertz() {
  return 0;
}

#endif

}  // namespace

void choose_clock() {
  detail::counter_shift = 0;
  detail::clock_is_counter =
      journal::variable(journal::clock_variable) != "monotonic" &&
      first_line("/sys/devices/system/clocksource/clocksource0/current_clocksource") ==
          counter_name;
  const unsigned shift = detail::clock_is_counter ? shift_to_gigahertz() : 0;
  // A counter that did not start at zero can be too large for the journal's fields.
  detail::clock_is_counter &= now() < journal::CheckedWord::largest / 2 >> shift;
  detail::counter_shift = shift;
}

journal::ClockPair read_clock_pair() {
  // Take the quickest of a few tries, which is the least likely to have been interrupted.
  journal::ClockPair best;
  journal::Tick shortest = UINT64_MAX;
  for (int attempt = 0; attempt < 5; ++attempt) {
    const journal::Tick before = now();
    const std::int64_t wall = read_ns(CLOCK_REALTIME);
    const std::int64_t monotonic = read_ns(CLOCK_MONOTONIC);
    const journal::Tick length = now() - before;
    if (length < shortest) {
      shortest = length;
      best = {before + length / 2, wall, monotonic};
    }
  }
  return best;
}

std::uint64_t clock_domain() {
  std::error_code ignored;
  const std::string kind =
      detail::clock_is_counter
          ? counter_name + std::to_string(detail::counter_shift)
          : std::filesystem::read_symlink("/proc/self/ns/time", ignored).string();
  return formats::fingerprint(journal::host_name() + first_line("/proc/sys/kernel/random/boot_id") +
                              kind);
}

}  // namespace landfall::tracer
