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
  return model::Duration(std::llround(static_cast<double>(duration.count()) * factor));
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
