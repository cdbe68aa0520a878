// The distribution of many times, in little memory.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "model/time.hpp"

namespace landfall::analysis::ledger {

/// Times in bins of a quarter of an octave. The order of adding does not matter.
class TimeHistogram {
 public:
  void add(model::Duration time, std::uint64_t weight = 1) {
    constexpr std::uint64_t bins_to_an_octave = 4;
    const auto ticks = static_cast<std::uint64_t>(time.count()) + bins_to_an_octave;
    const std::uint64_t octave = std::bit_width(ticks);
    Bin& bin = bin_at(octave * bins_to_an_octave + (ticks >> (octave - 3)));
    bin.count += weight;
    bin.total += time * static_cast<std::int64_t>(weight);
  }
  TimeHistogram& operator+=(const TimeHistogram& more);
  void fields(auto& visit) { visit(first_order_, bins_); }

  std::uint64_t count() const;
  model::Duration total() const;
  /// The mean of the bin that holds it; zero if there is none.
  model::Duration quantile(double fraction) const;
  model::Duration median() const { return quantile(0.5); }

 private:
  struct Bin {
    std::uint64_t count = 0;
    model::Duration total{};
  };

  Bin& bin_at(std::size_t order) {
    if (order - first_order_ >= bins_.size()) {
      extend_to(order);
    }
    return bins_[order - first_order_];
  }
  [[gnu::noinline]] void extend_to(std::size_t order);

  std::size_t first_order_ = 0;
  std::vector<Bin> bins_;  ///< From the first that was used to the last.
};

}  // namespace landfall::analysis::ledger
