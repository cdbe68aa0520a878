// What work.hpp and network.hpp find to be slower than is usual in the run.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "analysis/code/stretches.hpp"
#include "analysis/ledger/rank_sets.hpp"

namespace landfall::analysis::ledger {

/// Ranks on which the same code takes longer than on the others.
struct SlowRanks {
  std::vector<model::Rank> ranks;
  model::Rank slowest;
  model::Duration excess{};      ///< Of all of them.
  double factor = 1;             ///< Their time over what is usual, while they are slow.
  std::uint64_t first_step = 0;  ///< Zero if they are slow from the start.
  /// Whether all code that matters is slower by about as much, as on slower hardware. Empty where
  /// there is only one piece of code to judge by.
  std::optional<bool> is_uniform;
};

/// Single stretches that take far longer than those of the steps around them.
struct Pauses {
  std::uint64_t count = 0;
  std::uint64_t among = 0;
  model::Duration time{};  ///< Beyond the usual lengths.
};

/// Code that takes longer and longer on all ranks.
struct Growth {
  StretchEnds ends;  ///< The stretch that grows most.
  // Its mean length, at the start and at its longest.
  model::Duration early{};
  model::Duration late{};
};

/// Transfers that should take equally long on any route.
struct TransferClass {
  model::RegionId collective;  ///< Invalid for a message.
  std::uint32_t members = 0;   ///< Of a collective, with the number of their hosts.
  std::uint32_t hosts = 0;
  std::uint64_t bytes = 0;  ///< Rounded down to a power of two.

  friend auto operator<=>(const TransferClass&, const TransferClass&) = default;
};

/// Hosts whose transfers to and from all others are slow.
struct SlowLinks {
  std::vector<model::HostId> hosts;
  bool is_shared = false;  ///< They are quick among themselves, as behind one uplink.
  double factor = 1;       ///< The time of those transfers, over that of their like elsewhere.
  // The class that loses most.
  TransferClass worst;
  model::Duration slow{};
  model::Duration usual{};
  std::map<TransferClass, double> share_in_excess;
};

}  // namespace landfall::analysis::ledger
