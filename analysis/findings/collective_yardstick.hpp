// What a collective should cost at most, from its size and its number of ranks alone.
#pragma once

#include <span>
#include <string>

#include "analysis/findings/context.hpp"

namespace landfall::analysis::findings {

/// A plain tree algorithm on modest hardware: any tuned library on a real cluster is faster.
struct Yardstick {
  std::uint64_t ranks = 0;
  std::uint64_t rounds = 0;  ///< Of a binary tree.
  std::uint64_t bytes = 0;   ///< Through the busiest rank.
  bool network = false;      ///< False for shared memory.

  model::Duration time() const;
  /// "12 rounds of 25 us, 1 us for each rank, and 48 kB at 100 MB/s"
  std::string words() const;
};

Yardstick yardstick_for(const Context& context, std::span<const model::CollectiveRef> members);

/// No yardstick is less.
inline constexpr model::Duration least_yardstick = std::chrono::microseconds(7);

}  // namespace landfall::analysis::findings
