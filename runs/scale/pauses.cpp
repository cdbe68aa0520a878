#include "runs/scale/pauses.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runs/repeats.hpp"

namespace landfall::runs::scale {

std::optional<Pauses> Pauses::of(std::span<const RunParts> sizes, const std::optional<Loop>& loop) {
  // One outlier could as well be a rank with more work.
  if (sizes.back().outliers.size() < 2) {
    return std::nullopt;
  }
  std::vector<double> outliers;
  for (const RunParts& size : sizes) {
    outliers.insert(outliers.end(), size.outliers.begin(), size.outliers.end());
  }
  Pauses pauses;
  pauses.length_ = median_of(outliers);
  pauses.steps_ = loop && loop->count > 0 ? static_cast<double>(loop->count) : 1;
  pauses.is_pipeline_ = sizes.back().network.is_pipeline;
  double expected = 0;
  double measured = 0;
  for (const RunParts& size : sizes) {
    const double count =
        std::accumulate(size.outliers.begin(), size.outliers.end(), 0.0) / pauses.length_;
    pauses.counts_.push_back({size.ranks, count});
    expected += pauses.cost_of(count);
    measured += size.imbalance;
  }
  // Ranks that are slow throughout are late in the same steps, so their delays do not add up.
  constexpr double least_share_that_adds_up = 0.6;
  if (sizes.back().imbalance < least_share_that_adds_up * pauses.cost_at_size(sizes.size() - 1)) {
    return std::nullopt;
  }
  // Now and then a rank is struck twice in one step. Any more imbalance has another cause.
  constexpr double most_share_felt = 1.1;
  pauses.share_felt_ = std::min(measured / expected, most_share_felt);
  return pauses;
}

double Pauses::cost_of(double count) const {
  const double delays = is_pipeline_ ? std::log1p(count) : -steps_ * std::expm1(-count / steps_);
  return share_felt_ * length_ * delays;
}

Percentiles Pauses::predict(double ranks) const {
  // They become more frequent as they did between the measured sizes, but at most with the ranks.
  const Measure& first = counts_.front();
  const Measure& last = counts_.back();
  const double exponent =
      first.value == 0
          ? 1
          : std::clamp(std::log(last.value / first.value) / std::log(last.ranks / first.ranks), 0.0,
                       1.0);
  double seen = 0;
  double exposure = 0;
  for (const Measure& count : counts_) {
    seen += count.value;
    exposure += std::pow(count.ranks / ranks, exponent);
  }
  // Whatever is estimated from a Poisson count is uncertain by one over its square root.
  const double factor = std::exp(deviations_of_range / std::sqrt(seen));
  const double cost = cost_of(seen / exposure);
  return {cost / factor, cost, cost * factor};
}

}  // namespace landfall::runs::scale
