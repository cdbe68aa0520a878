// The yardstick: a latency and bandwidth model of what an operation should cost at most, from its
// size and its number of ranks alone. It is used where the run has nothing of its own to compare
// with.
#pragma once

#include <bit>
#include <cstdint>

#include "analysis/assumptions.hpp"
#include "analysis/ledger/rank_sets.hpp"
#include "analysis/rates.hpp"
#include "model/definitions.hpp"

namespace landfall::analysis::findings {

/// Whether every rank's part has the same size as the result, as in Bcast, Allreduce and Scan.
inline bool keeps_its_size(const model::Region& function) {
  const std::string name = model::plain_name(function.name);
  const auto has = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  return (has("bcast") || has("reduce") || has("scan")) && !has("scatter");
}

/// The most ranks that share one host's link; 1 for a job on one host.
inline std::uint64_t ranks_on_a_link(const model::Trace& trace) {
  std::uint64_t most = 1;
  for (const std::vector<model::Rank>& ranks : ledger::ranks_by_host(trace)) {
    most = ranks.size() < trace.ranks.size() ? std::max<std::uint64_t>(most, ranks.size()) : most;
  }
  return most;
}

/// A plain tree algorithm on modest hardware: any tuned library on a real cluster is faster.
struct Yardstick {
  /// A root that handles every rank's part in turn is a common and acceptable algorithm.
  static constexpr model::Duration per_rank = std::chrono::microseconds(1);

  std::uint64_t ranks = 1;
  std::uint64_t bytes = 0;  ///< Through the busiest rank.
  /// Gigabit Ethernet; otherwise memory that all cores of a host use at once.
  bool network = false;

  /// Of a binary tree.
  std::uint64_t rounds() const { return std::bit_width(ranks - 1); }
  model::Duration latency() const { return std::chrono::microseconds(network ? 25 : 5); }
  double bytes_per_second() const { return network ? slow_network_rate : busy_memory_rate; }

  model::Duration time() const {
    return latency() * static_cast<std::int64_t>(rounds()) +
           per_rank * static_cast<std::int64_t>(ranks) + time_to_move(bytes, bytes_per_second());
  }
};

}  // namespace landfall::analysis::findings
