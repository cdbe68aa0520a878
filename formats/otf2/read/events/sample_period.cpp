#include "formats/otf2/read/events/sample_period.hpp"

#include <algorithm>

namespace landfall::formats::otf2 {
namespace {

using namespace model;

/// Enough to reach well past a program's start-up, at some 30 kB for each process being read.
constexpr std::size_t most_gaps = 4096;
constexpr std::size_t least_gaps = 4;
/// Linux ticks at least 100 times a second.
constexpr Duration longest_kernel_tick = std::chrono::milliseconds(10);
/// If a gap is longer than even a core this slow would need for the cycles, the thread was not
/// running throughout.
constexpr double slowest_core_hz = 4e8;

}  // namespace

bool SamplePeriod::note(OTF2_InterruptGeneratorRef generator, SampleInterval interval, Time time,
                        std::optional<Time>& previous) {
  if (!interval.follows_time() || generator != generator_.value_or(generator)) {
    return false;
  }
  generator_ = generator;
  interval_ = interval;
  const Duration gap = time - previous.value_or(time);
  const Seconds longest = interval.cycles > 0 ? Seconds(interval.cycles / slowest_core_hz)
                                              : Seconds(longest_kernel_tick * 3 / 2);
  if (gap > Duration::zero() && gap <= longest && gaps_.size() < most_gaps) {
    gaps_.push_back(gap);
  }
  previous = time;
  return true;
}

/// The usual time between two samples. Breaks and lost samples only lengthen a gap, so this is the
/// median of the gaps that are at most 1.5 times the 10th percentile.
Duration SamplePeriod::usual_gap() const {
  if (gaps_.size() < least_gaps) {
    return {};
  }
  std::vector<Duration> gaps = gaps_;
  std::ranges::sort(gaps);
  const auto end = std::ranges::upper_bound(gaps, gaps[gaps.size() / 10] * 3 / 2);
  return gaps[static_cast<std::size_t>(end - gaps.begin()) / 2];
}

Duration SamplePeriod::period() const {
  return interval_.cycles > 0
             ? usual_gap()
             : std::max(interval_.time, std::min(usual_gap(), longest_kernel_tick));
}

}  // namespace landfall::formats::otf2
