// The statistics of a few repeated runs. No list of values may be empty.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

namespace landfall::runs {

inline double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

inline double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// From the least to the greatest, as a share of the mean.
inline double spread_of(const std::vector<double>& values) {
  const auto [least, greatest] = std::ranges::minmax(values);
  return greatest > least ? (greatest - least) / mean_of(values) : 0;
}

/// The standard deviation of one run as a share of its group's mean, pooled over groups of repeats.
class PooledDeviation {
 public:
  void add(const std::vector<double>& group) {
    const double mean = mean_of(group);
    for (const double value : group) {
      squares_ += mean > 0 ? std::pow(value / mean - 1, 2) : 0;
    }
    degrees_of_freedom_ += group.size() - 1;
  }

  std::size_t degrees_of_freedom() const { return degrees_of_freedom_; }
  /// Zero without any repeat.
  double value() const {
    return degrees_of_freedom_ > 0 ? std::sqrt(squares_ / static_cast<double>(degrees_of_freedom_))
                                   : 0;
  }

 private:
  double squares_ = 0;
  std::size_t degrees_of_freedom_ = 0;
};

}  // namespace landfall::runs
