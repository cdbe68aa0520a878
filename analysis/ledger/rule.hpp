// The one rule that decides what is a finding: its gain is worth a user's time, and it stands clear
// of the noise that the run itself shows.
#pragma once

#include <cstddef>

namespace landfall::analysis::ledger {

/// The share of the run that a fix must gain.
inline constexpr double least_share_gained = 0.05;
/// A loss that does not stand clear of the noise is a finding only from this gain on.
inline constexpr double least_share_in_doubt = 0.15;
/// By how many standard deviations of the noise an excess must stand out. Among 100,000 ranks or
/// stretches, chance reaches 4.5.
inline constexpr double clear_of_noise = 6;
/// Fewer ranks have no majority that shows what is usual, or how much healthy ranks differ.
inline constexpr std::size_t least_for_a_majority = 8;

/// Whether a part is so much of the whole that it may stand for it.
template <class Amount>
constexpr bool is_most(Amount part, Amount whole) {
  return 4 * part >= 3 * whole;
}

}  // namespace landfall::analysis::ledger
