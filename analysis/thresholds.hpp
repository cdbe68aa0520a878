// The shares, ratios and counts by which the analyses judge. None has a unit, so they hold for any
// machine and any length of run. Those that have one are in assumptions.hpp.
//
// One rule decides what is a finding: its gain is worth a user's time, and it stands clear of the
// noise that the run itself shows.
#pragma once

#include <cstdint>

namespace landfall::analysis {

// Shares of a run, or of another whole.

/// Less changes no conclusion.
inline constexpr double trifling_share = 0.01;
/// What a cause must cost its worst-hit rank. It names something definite to change, so among a few
/// ranks a small one is worth reading.
inline constexpr double least_share_of_cause = 0.02;
/// What a fix must gain.
inline constexpr double least_share_gained = 0.05;
/// What a loss must cost if healthy programs have some of it too, as they have of waiting.
inline constexpr double large_share = 0.10;
/// A loss that does not stand clear of the noise is a finding only from this gain on.
inline constexpr double least_share_in_doubt = 0.15;
/// So much of a whole gives it its character.
inline constexpr double dominant_share = 1.0 / 3;

/// By how many standard deviations of the noise an excess must stand out. Among 100,000 ranks or
/// stretches, chance reaches 4.5.
inline constexpr double clear_of_noise = 6;
/// What happens less often may be a coincidence, or belong to the start or the end.
inline constexpr std::uint32_t least_for_a_pattern = 3;
/// Fewer ranks, calls or steps have no majority that shows what is usual.
inline constexpr std::uint32_t least_for_a_majority = 8;

/// The typical times of the same thing differ by less than this, even on a busy machine.
inline constexpr int clearly_slower = 3;
/// The same for things that are only alike, such as calls with warm caches and with cold ones.
inline constexpr int far_slower = 4;
/// Against an assumed time or a rough estimate, only this ratio is proof.
inline constexpr int order_of_magnitude = 10;

/// Whether a part is so much of the whole that it may stand for it.
template <class Amount>
constexpr bool is_most(Amount part, Amount whole) {
  return 4 * part >= 3 * whole;
}

template <class Amount>
constexpr bool is_negligible(Amount part, Amount whole) {
  return order_of_magnitude * part < whole;
}

template <class Amount>
constexpr bool is_nearly_all(Amount part, Amount whole) {
  return order_of_magnitude * part >= (order_of_magnitude - 1) * whole;
}

}  // namespace landfall::analysis
