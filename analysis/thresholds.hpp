// The shares, ratios and counts by which the analyses judge. None has a unit, so they hold for any
// machine and any length of run. Those that have one are in assumptions.hpp.
//
// One rule decides what is a finding: its gain is worth a user's time, and it stands clear of the
// noise that the run itself shows.
#pragma once

#include <cstdint>

namespace landfall::analysis {

// Shares of a run, or of another whole.

/// A smaller share changes no conclusion, and may be ignored.
inline constexpr double trifling_share = 0.01;
/// What a cause must cost its worst-hit rank. It names something definite to change, so among a few
/// ranks a small one is worth reading.
inline constexpr double least_share_of_cause = 0.02;
/// What a fix must gain.
inline constexpr double least_share_gained = 0.05;
/// What a loss must cost if healthy programs have some of it too. The ranks of a balanced run wait
/// for each other by several percent.
inline constexpr double large_share = 0.10;
/// A loss that does not stand clear of the noise is a finding only from this gain on.
inline constexpr double least_share_in_doubt = 0.15;
/// A part of this size is the main reason for the whole.
inline constexpr double dominant_share = 1.0 / 3;

/// By how many standard deviations of the noise an excess must stand out. Among 100,000 ranks or
/// stretches, chance reaches 4.5.
inline constexpr double clear_of_noise = 6;
/// The fewest repetitions that count as a pattern. One or two may be a coincidence, or belong to
/// the start or the end of the run.
inline constexpr std::uint32_t least_for_a_pattern = 3;
/// Fewer ranks, calls or steps have no majority that shows what is usual.
inline constexpr std::uint32_t least_for_a_majority = 8;

/// A ratio that the medians of the same operation do not reach by chance, even on a busy machine.
inline constexpr int clearly_slower = 3;
/// The same for operations that are only similar, such as calls with warm caches and with cold
/// ones.
inline constexpr int far_slower = 4;
/// Against an assumed time or a rough estimate, only this ratio is proof.
inline constexpr int order_of_magnitude = 10;

/// Whether `part` is at least three quarters of `whole`.
template <class Amount>
constexpr bool is_most(Amount part, Amount whole) {
  return 4 * part >= 3 * whole;
}

/// Whether `part` is under a tenth of `whole`.
template <class Amount>
constexpr bool is_negligible(Amount part, Amount whole) {
  return order_of_magnitude * part < whole;
}

/// Whether `part` is at least nine tenths of `whole`.
template <class Amount>
constexpr bool is_nearly_all(Amount part, Amount whole) {
  return order_of_magnitude * part >= (order_of_magnitude - 1) * whole;
}

}  // namespace landfall::analysis
