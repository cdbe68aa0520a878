// The time of a run on a number of ranks that was not measured.
//
// A run's length is the sum of its busiest rank's computing, its messages, each of its collectives,
// its files, and the waiting that is left. Each is extrapolated alone, by the laws that suit it.
#pragma once

#include <optional>
#include <span>

#include "runs/scale/study.hpp"

namespace landfall::runs::scale {

/// Any law with two terms fits two sizes.
inline constexpr std::size_t least_sizes = 3;
/// The largest size must be this many times the smallest.
inline constexpr double least_span = 2;

/// The fewest and the most ranks that `sizes` can tell of.
std::pair<std::size_t, std::size_t> reach_of(std::span<const Size> sizes);
std::optional<Refusal> refusal_to_forecast(std::span<const Size> sizes, std::size_t ranks);
/// Only where there is no refusal.
Estimate forecast(std::span<const Size> sizes, std::size_t ranks);

}  // namespace landfall::runs::scale
