// Says whether a call is far slower than the same operation elsewhere in its run, and what sets it
// apart. A fixed yardstick misses most real faults, so the call is compared with its own path at
// other times, with a neighbouring size, with other pairs of ranks, and with a contiguous datatype.
#pragma once

#include "analysis/findings/costs/cost_classes.hpp"

namespace landfall::analysis::findings {

/// What a call should have taken, and why one may think so.
struct Expectation {
  Contrast contrast = Contrast::outliers;
  model::Duration time{};
  model::Duration seen{};        ///< What the calls that it is compared with took.
  std::uint64_t seen_bytes = 0;  ///< The size of a transfer in those calls; zero for the yardstick.
  model::Duration median{};      ///< The median of the slow call's own class.
  std::uint64_t among = 0;       ///< The number of calls in that class.
};

/// The link between two ranks, either of which may be invalid.
Yardstick link_between(const Context& context, model::Rank rank, model::Rank peer);

class Contrasts {
 public:
  /// A shorter call is no outlier, however quick similar calls are.
  static constexpr model::Duration shortest_outlier = std::chrono::milliseconds(2);

  Contrasts(const Context& context, CostClasses classes);

  /// Without slow classes, only outliers can be slow on this rank.
  bool has_slow_classes(model::Rank rank) const {
    return !slow_classes_.empty() || !slow_pairs_[rank].empty();
  }
  /// Empty unless the call is slow.
  std::optional<Expectation> judge(const CallCost& cost) const;

 private:
  std::optional<Expectation> against_other_classes(const CostClass& key,
                                                   const ClassTimes& times) const;
  std::optional<Expectation> as_cliff(const CostClass& key, const ClassTimes& times) const;
  std::optional<Expectation> as_scattered(const CostClass& key, const ClassTimes& times) const;

  const Context& context_;
  CostClasses classes_;
  std::map<CostClass, Expectation> slow_classes_;
  model::Column<model::Rank, std::map<std::pair<CostClass, model::Rank>, Expectation>> slow_pairs_;
  std::map<std::pair<CallSite, std::uint64_t>, TimeHistogram> by_octave_;
};

}  // namespace landfall::analysis::findings
