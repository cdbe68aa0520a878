// Medians and quartiles of values that are all at hand. For very many times, see
// analysis/ledger/time_histogram.hpp.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace landfall::analysis {

// `values` must not be empty.

template <class T>
T nth_smallest(std::vector<T> values, std::size_t position) {
  const auto nth = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

/// The value below which `quarters` of the values lie.
template <class T>
T quartile(std::vector<T> values, std::size_t quarters) {
  const std::size_t position = values.size() * quarters / 4;
  return nth_smallest(std::move(values), position);
}

/// Of an even number of values, the greater of the middle two.
template <class T>
T upper_median(std::vector<T> values) {
  return quartile(std::move(values), 2);
}

/// Of an even number of values, the lesser of the middle two.
template <class T>
T lower_median(std::vector<T> values) {
  const std::size_t position = (values.size() - 1) / 2;
  return nth_smallest(std::move(values), position);
}

}  // namespace landfall::analysis
