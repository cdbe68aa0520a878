// Tells the user what another tool's trace cannot show.
#pragma once

#include <vector>

#include "model/trace.hpp"
#include "shards/exchange.hpp"

namespace landfall::formats::otf2 {

/// A rank's first collectives that no rank can leave before all have entered: Barrier, Allreduce.
using SynchronisingCalls = std::vector<model::TimeRange>;
/// Enough that in one of them the ranks arrive nearly together, so that no wait hides an offset.
inline constexpr std::size_t most_synchronising_calls = 32;

class ClockComparison {
 public:
  void add(const SynchronisingCalls& of_rank);
  void add(const ClockComparison& other) { add(other.together_); }
  /// The longest time by which a rank seems to leave one of them before another has entered it.
  model::Duration disagreement() const;

  void fields(auto& visit) { visit(together_); }

 private:
  /// For each of those collectives, from the last entry to the first return.
  std::vector<model::TimeRange> together_;
};

/// Gives the reason for `reported` timing, and warns of requests whose completion the tool did not
/// record. If clocks disagree, it warns and sets each rank's clock error, but shifts no time.
/// Collective.
void describe_foreign_run(model::Trace& trace, model::Duration clock_error,
                          const shards::Exchange& exchange);

}  // namespace landfall::formats::otf2
