// The distribution of many times, in little memory.
#pragma once

#include <cstdint>
#include <vector>

#include "model/time.hpp"

namespace landfall::analysis::ledger {

/// Times in bins of a quarter of an octave. The order of adding does not matter.
class TimeHistogram {
 public:
  void add(model::Duration time, std::uint64_t weight = 1);
  TimeHistogram& operator+=(const TimeHistogram& more);
  void fields(auto& visit) { visit(bins_); }

  std::uint64_t count() const;
  model::Duration total() const;
  /// The mean of the bin that holds it; zero if there is none.
  model::Duration quantile(double fraction) const;
  model::Duration median() const { return quantile(0.5); }

 private:
  struct Bin {
    int order = 0;
    std::uint64_t count = 0;
    model::Duration total{};
  };

  void add(const Bin& bin);

  std::vector<Bin> bins_;  ///< In order.
};

}  // namespace landfall::analysis::ledger
