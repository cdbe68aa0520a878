// The time of a run on a number of ranks that was not measured.
//
// Each part of the run's length (see parts.hpp) is extrapolated by the laws that suit it. The parts
// are added up, and the sum is bounded from below by the work of a rank that serves all others.
// What the measured runs do not show is not foreseen: a network if they ran on one host, a further
// level of switches, another algorithm that MPI chooses for more ranks, or pauses that they never
// met.
#pragma once

#include <optional>
#include <span>

#include "runs/scale/study.hpp"

namespace landfall::runs::scale {

/// Any law with two terms fits two sizes.
inline constexpr std::size_t least_sizes = 3;
/// The largest size must be this many times the smallest.
inline constexpr double least_span = 2;

/// The fewest and the most ranks that `sizes` can predict: three times as many doublings away as
/// they span. From 32 to 128 ranks, that is up to 8,192.
std::pair<std::size_t, std::size_t> reach_of(std::span<const Size> sizes);
std::optional<Refusal> refusal_to_forecast(std::span<const Size> sizes, std::size_t ranks);
/// Only where there is no refusal.
Estimate forecast(std::span<const Size> sizes, std::size_t ranks);

}  // namespace landfall::runs::scale
