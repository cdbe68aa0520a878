#include "analysis/delays/delays.hpp"

#include <algorithm>

#include "analysis/rates.hpp"

namespace landfall::analysis {

using namespace model;

Duration caused_until(std::span<const Delay> delays, Time time) {
  if (delays.empty() || delays.back().range.end <= time) {
    return delays.empty() ? Duration::zero() : delays.back().caused_so_far;
  }
  const auto next = std::partition_point(
      delays.begin(), delays.end() - 1, [time](const Delay& one) { return one.range.end <= time; });
  const Duration before = next == delays.begin() ? Duration::zero() : (next - 1)->caused_so_far;
  return time <= next->range.begin
             ? before
             : before + scaled(next->caused_so_far - before,
                               share(time - next->range.begin, next->range.length()));
}

void DelayBuilder::add(TimeRange wait, Duration cost) {
  if (latest_first_.empty() || wait.end <= latest_first_.back().range.begin) {
    latest_first_.push_back({wait, cost});
    return;
  }
  Delay& next = latest_first_.back();
  // Overlapping waits are joined only up to twice a wait's length. Otherwise a rank for which
  // someone is always waiting would have a single delay.
  if (wait.begin >= next.range.begin || next.range.end - wait.begin <= 2 * wait.length()) {
    next.range.begin = std::min(next.range.begin, wait.begin);
    next.caused_so_far += cost;
    return;
  }
  const TimeRange earlier{wait.begin, next.range.begin};
  const Duration part = scaled(cost, share(earlier.length(), wait.length()));
  next.caused_so_far += cost - part;
  latest_first_.push_back({earlier, part});
}

Delays DelayBuilder::finish() && {
  Delays delays(latest_first_.rbegin(), latest_first_.rend());
  latest_first_ = {};
  for (std::size_t at = 1; at < delays.size(); ++at) {
    delays[at].caused_so_far += delays[at - 1].caused_so_far;
  }
  return delays;
}

}  // namespace landfall::analysis
