#include "analysis/ledger/time_histogram.hpp"

#include <algorithm>
#include <bit>

namespace landfall::analysis::ledger {

using model::Duration;

void TimeHistogram::extend_to(std::size_t order) {
  if (bins_.empty() || order < first_order_) {
    bins_.insert(bins_.begin(), bins_.empty() ? 1 : first_order_ - order, Bin());
    first_order_ = order;
  } else {
    bins_.resize(order - first_order_ + 1);
  }
}

TimeHistogram& TimeHistogram::operator+=(const TimeHistogram& more) {
  for (std::size_t at = 0; at < more.bins_.size(); ++at) {
    Bin& bin = bin_at(more.first_order_ + at);
    bin.count += more.bins_[at].count;
    bin.total += more.bins_[at].total;
  }
  return *this;
}

std::uint64_t TimeHistogram::count() const {
  std::uint64_t count = 0;
  for (const Bin& bin : bins_) {
    count += bin.count;
  }
  return count;
}

Duration TimeHistogram::total() const {
  Duration total{};
  for (const Bin& bin : bins_) {
    total += bin.total;
  }
  return total;
}

Duration TimeHistogram::quantile(double fraction) const {
  double left = fraction * static_cast<double>(count());
  for (const Bin& bin : bins_) {
    left -= static_cast<double>(bin.count);
    if (left <= 0 && bin.count > 0) {
      return bin.total / static_cast<std::int64_t>(bin.count);
    }
  }
  return {};
}

}  // namespace landfall::analysis::ledger
