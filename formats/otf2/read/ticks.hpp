// An archive's timestamps, and their conversion to the model's time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "model/time.hpp"

namespace landfall::formats::otf2 {

using Ticks = std::uint64_t;

struct TickRange {
  Ticks first = 0;
  Ticks last = std::numeric_limits<Ticks>::max();
};

/// Converts in integers, to the nearest nanosecond: a double loses ticks above 2^53.
class Timebase {
 public:
  /// `per_second` must not be zero.
  Timebase(Ticks origin, std::uint64_t per_second)
      : origin_(origin),
        whole_(nanoseconds_per_second / per_second),
        fraction_(static_cast<std::uint64_t>((Wide{nanoseconds_per_second % per_second} << 64U) /
                                             per_second)),
        most_ticks_(longest_trace / (whole_ + 1)) {}

  /// Whether `ticks` is near enough to the origin to be converted.
  bool reaches(Ticks ticks) const { return ticks <= origin_ || ticks - origin_ <= most_ticks_; }

  /// Moments before the origin or out of reach become the nearest that can be expressed.
  model::Time operator()(Ticks ticks) const {
    const Ticks elapsed = std::min(std::max(ticks, origin_) - origin_, most_ticks_);
    const Wide fractions = Wide{elapsed} * fraction_ + (Wide{1} << 63U);
    return model::Time(elapsed * whole_ + static_cast<std::uint64_t>(fractions >> 64U));
  }

 private:
  using Wide = __uint128_t;
  static constexpr std::uint64_t nanoseconds_per_second = 1'000'000'000;
  /// In nanoseconds, 73 years: sums and differences of a few times still fit in 64 bits.
  static constexpr std::uint64_t longest_trace = std::uint64_t{1} << 61U;

  Ticks origin_;
  std::uint64_t whole_;     ///< Nanoseconds in a tick, rounded down.
  std::uint64_t fraction_;  ///< The rest of them, in units of 2^-64.
  Ticks most_ticks_;
};

}  // namespace landfall::formats::otf2
