#include "analysis/ledger/time_histogram.hpp"

#include <algorithm>
#include <bit>

namespace landfall::analysis::ledger {

using model::Duration;

void TimeHistogram::add(Duration time, std::uint64_t weight) {
  constexpr int bins_to_an_octave = 4;
  const auto ticks = static_cast<std::uint64_t>(time.count()) + bins_to_an_octave;
  const auto octave = static_cast<int>(std::bit_width(ticks));
  add({octave * bins_to_an_octave + static_cast<int>(ticks >> (octave - 3)), weight,
       time * static_cast<std::int64_t>(weight)});
}

void TimeHistogram::add(const Bin& bin) {
  auto place = std::ranges::lower_bound(bins_, bin.order, {}, &Bin::order);
  if (place == bins_.end() || place->order != bin.order) {
    place = bins_.insert(place, {bin.order});
  }
  place->count += bin.count;
  place->total += bin.total;
}

TimeHistogram& TimeHistogram::operator+=(const TimeHistogram& more) {
  for (const Bin& bin : more.bins_) {
    add(bin);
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
    if (left <= 0) {
      return bin.total / static_cast<std::int64_t>(bin.count);
    }
  }
  return {};
}

}  // namespace landfall::analysis::ledger
