// What pauses cost that strike ranks at random, as the operating system's noise does.
//
// A step is delayed by one pause, however many strike in it. So their cost rises with the ranks
// only until every step has one. In a pipeline no step ends for all ranks at once, and the cost
// goes with the most pauses along any one path, which is about the logarithm of their number.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "runs/scale/laws.hpp"
#include "runs/scale/parts.hpp"

namespace landfall::runs::scale {

/// Times are in seconds.
class Pauses {
 public:
  /// Empty if the runs' outliers are no pauses. `loop` is the largest size's.
  static std::optional<Pauses> of(std::span<const RunParts> sizes, const std::optional<Loop>& loop);

  double length() const { return length_; }
  /// What they add to the run at that index.
  double cost_at_size(std::size_t at) const { return cost_of(counts_.at(at).value); }
  Percentiles predict(double ranks) const;

 private:
  Pauses() = default;
  double cost_of(double count) const;

  double length_ = 0;
  double steps_ = 1;
  bool is_pipeline_ = false;
  std::vector<Measure> counts_;
  double share_felt_ = 1;  ///< Slack absorbs the rest.
};

}  // namespace landfall::runs::scale
