// Arithmetic on durations, sizes and rates.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "model/time.hpp"

namespace landfall::analysis {

/// How many results std::bit_width can have: a table by order of magnitude has as many rows.
inline constexpr std::size_t bit_widths = 65;

inline model::Duration scaled(model::Duration duration, double factor) {
  // Rounds as std::llround does, which is a call into libm.
  constexpr double below_half = 0.49999999999999994;
  constexpr double longest = 0x1p62;
  const double product = static_cast<double>(duration.count()) * factor;
  return model::Duration(
      std::abs(product) < longest
          ? static_cast<std::int64_t>(product + std::copysign(below_half, product))
          : std::llround(product));
}

/// `part` as a fraction of `whole`; zero when that is empty.
inline double share(model::Duration part, model::Duration whole) {
  return whole.count() > 0 ? model::in_seconds(part) / model::in_seconds(whole) : 0;
}

/// Capped at a week, so that the sizes in a garbled trace overflow nothing.
inline model::Duration time_to_move(std::uint64_t bytes, double bytes_per_second) {
  constexpr double week = 7 * 24 * 3600;
  return scaled(std::chrono::seconds(1),
                std::min(week, static_cast<double>(bytes) / bytes_per_second));
}

}  // namespace landfall::analysis
