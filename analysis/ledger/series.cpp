#include "analysis/ledger/series.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/code/stretches.hpp"
#include "analysis/effort.hpp"
#include "analysis/wait_states/polls.hpp"

namespace landfall::analysis::ledger {
namespace {

using namespace model;

/// The median of five rounds is not moved by two pauses among them.
constexpr std::size_t rounds_compared = 5;

/// The multiple of `per_step` at which the lengths repeat far better than at any shorter one.
std::size_t period_of_lengths(std::span<const Stretch> stretches, std::size_t per_step) {
  std::vector<double> orders;  // Logarithms, so that one long pause cannot hide a period.
  for (const Stretch& stretch : stretches.first(std::min(stretches.size(), long_search))) {
    orders.push_back(std::log1p(static_cast<double>(stretch.time.count())));
  }
  std::size_t best = per_step;
  double least = HUGE_VAL;
  for (std::size_t period = per_step; period * rounds_compared <= orders.size();
       period += per_step) {
    double sum = 0;
    for (std::size_t at = period; at < orders.size(); ++at) {
      sum += std::abs(orders[at] - orders[at - period]);
    }
    if (const double mean = sum / static_cast<double>(orders.size() - period); 2 * mean < least) {
      best = period;
      least = mean;
    }
  }
  return best;
}

std::size_t period_of(std::span<const Stretch> stretches, std::size_t steps) {
  // The first or the last step may lack the stretch that leads from one step to the next.
  const std::size_t count = stretches.size() + 1;
  return period_of_lengths(stretches, count >= steps && count % steps <= 1 ? count / steps : 1);
}

}  // namespace

std::map<StretchEnds, std::vector<Stretch>> main_stretches(const Trace& trace,
                                                           const Efficiency& efficiency,
                                                           const CpuWaits& cpu, Rank rank) {
  std::map<StretchEnds, std::vector<Stretch>> stretches;
  const Process& process = trace.ranks[rank];
  const ThreadId main = main_thread_of(process);
  if (!main.valid()) {
    return stretches;
  }
  const auto add = [&](CallId next, const StretchEnds& ends, TimeRange range) {
    if (follows_poll_closely(trace, {rank, next})) {
      return;
    }
    Duration time = time_seen(process, process.threads[main], range);
    if (main.index() < cpu.losses[rank].size()) {
      time -= time_lost(cpu.losses[rank][main], range);
    }
    stretches[ends].push_back({next, std::max(time, Duration::zero())});
  };
  for_each_stretch(trace, rank, process.threads[main], efficiency.ranks[rank].working, add);
  return stretches;
}

Series::Series(std::span<const Stretch> stretches, std::size_t steps)
    : stretches_(stretches), period_(period_of(stretches, steps)) {}

Duration Series::usual_at(std::size_t position) const {
  const std::size_t place = position % period_;
  const std::size_t at_this_place = (stretches_.size() - place + period_ - 1) / period_;
  if (at_this_place < rounds_compared) {
    return stretches_[position].time;
  }
  const std::size_t half = rounds_compared / 2;
  const std::size_t first = std::clamp(round_of(position), half, at_this_place - half - 1) - half;
  std::array<Duration, rounds_compared> around{};
  for (std::size_t at = 0; at < around.size(); ++at) {
    around[at] = stretches_[(first + at) * period_ + place].time;
  }
  std::ranges::sort(around);
  return around[half];
}

}  // namespace landfall::analysis::ledger
