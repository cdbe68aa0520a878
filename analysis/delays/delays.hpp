// When a rank kept others waiting, and how much waiting that cost: 24 bytes for each stretch.
#pragma once

#include <span>

#include "model/rows.hpp"
#include "model/time.hpp"

namespace landfall::analysis {

struct Delay {
  model::TimeRange range;  ///< Others waited for the rank meanwhile.
  /// The waiting, on all ranks, that began at the rank in this delay and in all before it.
  model::Duration caused_so_far{};
};

/// Of one rank, in order and without overlap.
using Delays = model::Rows<Delay>;

/// The waiting that was caused before `time`. A delay's cost is spread evenly over its range.
model::Duration caused_until(std::span<const Delay> delays, model::Time time);

inline model::Duration caused_within(std::span<const Delay> delays, model::TimeRange range) {
  return caused_until(delays, range.end) - caused_until(delays, range.begin);
}

/// Joins the waits for one rank, which often overlap, into its delays.
class DelayBuilder {
 public:
  /// Waits must come from the one that ends last to the one that ends first.
  void add(model::TimeRange wait, model::Duration cost);
  Delays finish() &&;

 private:
  Delays latest_first_;  ///< Each has only its own cost yet.
};

}  // namespace landfall::analysis
