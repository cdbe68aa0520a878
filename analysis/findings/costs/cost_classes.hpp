// How long similar calls take, over the whole run and on all ranks. A single call is compared with
// these.
#pragma once

#include <map>

#include "analysis/findings/costs/call_costs.hpp"
#include "analysis/ledger/time_histogram.hpp"

namespace landfall::analysis::findings {

using ledger::TimeHistogram;

/// Calls that should take equally long.
struct CostClass {
  CallSite site;
  std::uint64_t bytes = 0;  ///< Rounded down by up to 3%.
  TransferKind transfer_kind = TransferKind::none;
  bool scattered = false;
  std::uint32_t hosts = 1;  ///< Of a message's two ends, or of a collective's members.
  /// It came after its peers, so a small message may have been there already.
  bool came_last = false;

  friend auto operator<=>(const CostClass&, const CostClass&) = default;

  /// With the size rounded down to a power of two.
  CostClass coarser() const;
  /// Whether the two differ only in their call paths, their sizes and their datatypes.
  bool is_comparable_to(const CostClass& other) const {
    return site.region == other.site.region && transfer_kind == other.transfer_kind &&
           hosts == other.hosts && came_last == other.came_last;
  }
};

CostClass class_of(const Context& context, const CallCost& cost);

struct ClassTimes {
  TimeHistogram all;
  TimeHistogram first_quarter;  ///< Of the run.
  TimeHistogram last_quarter;
  model::Rank rank;  ///< The lowest pair that made such a call.
  model::Rank peer;
  std::uint64_t bytes = 0;  ///< Of one transfer, in the call that had the largest.

  ClassTimes& operator+=(const ClassTimes& more);
};

struct CostClasses {
  /// Of a rank with very many calls, only some are counted, with a greater weight.
  std::map<CostClass, ClassTimes> classes;
  /// For each coarser class, the medians of all pairs of ranks that share a host.
  std::map<CostClass, TimeHistogram> of_pairs;
  /// For each local rank, its median by coarser class and peer.
  model::Column<model::Rank, std::map<std::pair<CostClass, model::Rank>, model::Duration>> by_peer;
};

/// Collective.
CostClasses classify_calls(const Context& context, const CallCosts& costs);

}  // namespace landfall::analysis::findings
