// Finds an order in which MPI can have matched the sends and receives of one channel.
//
// Calls that overlap on different threads may have reached MPI's queues in either order. An order
// is possible if it keeps the order of the calls that do not overlap, no message arrives before it
// was sent, and both sides of each agree on its size.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/requests.hpp"

namespace landfall::analysis {

/// A send or a receive.
struct Posting {
  static constexpr std::uint64_t unknown_size = UINT64_MAX;

  model::TimeRange call;  ///< It entered MPI's queue at some moment of this call.
  /// The other side was posted by then. It is `never` for a send that may need no receive.
  model::Time met_by = model::never;
  std::uint64_t bytes = unknown_size;
  std::uint64_t place = 0;  ///< On its channel, going by the entries of the calls.
};

/// Positions in the lists of postings.
struct PossibleOrder {
  /// For each position in the order of entry, the posting that MPI matched there.
  std::vector<std::uint32_t> sends;
  std::vector<std::uint32_t> receives;
  /// The receives for which no send of their size was left.
  std::vector<std::uint32_t> size_mismatches;
};

/// Both lists must be ordered by entry, and that order stays wherever it is possible. The clocks of
/// the two sides may differ by `clock_error`.
PossibleOrder find_possible_order(std::span<const Posting> sends, std::span<const Posting> receives,
                                  model::Duration clock_error);

}  // namespace landfall::analysis
