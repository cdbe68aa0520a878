#include "scene/draw/means.hpp"

#include <bit>

#include "analysis/rates.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// Returns the prepared means whose ranks are all among `processes`, and removes those ranks from
/// it.
std::vector<const MeanCalls*> take_means(const TraceIndex& index,
                                         std::vector<ProcessId>& processes) {
  const auto position = [&index](ProcessId id) { return index.position_of(id); };
  std::ranges::sort(processes, {}, position);
  const std::vector<MeanCalls>& all = index.tables().means;
  constexpr std::size_t size = MeanCalls::processes;
  std::vector<const MeanCalls*> means;
  std::size_t kept = 0;
  for (std::size_t at = 0; at < processes.size();) {
    const std::size_t first = position(processes[at]);
    if (first % size == 0 && first / size < all.size() && at + size <= processes.size() &&
        position(processes[at + size - 1]) == first + size - 1) {
      means.push_back(&all[first / size]);
      at += size;
    } else {
      processes[kept++] = processes[at++];
    }
  }
  processes.resize(kept);
  return means;
}

}  // namespace

std::vector<ProcessId> add_means(const Layout& layout, const Theme& theme,
                                 std::span<const ProcessId> processes, Duration grain,
                                 Mixer& mixer) {
  const TraceIndex& index = layout.index();
  std::vector<ProcessId> rest(processes.begin(), processes.end());
  const double needed = analysis::share(index.bounds().length(), std::max(grain, Duration(1)));
  if (processes.size() < MeanCalls::processes || index.tables().means.empty() ||
      needed > static_cast<double>(index.tables().means.front().columns)) {
    return rest;
  }
  const std::size_t count = std::max(MeanCalls::fewest_columns,
                                     std::bit_ceil(static_cast<std::size_t>(std::ceil(needed))));
  const TimeScale columns(index.bounds(), 0, static_cast<double>(count));
  const auto first = static_cast<std::size_t>(columns.clamped_x_of(layout.view().time.begin));
  const std::size_t end =
      std::min(count, static_cast<std::size_t>(columns.clamped_x_of(layout.view().time.end)) + 1);
  const std::vector<const MeanCalls*> means = take_means(index, rest);
  if (means.empty() || first >= end) {
    return rest;
  }

  const Tints tints(theme.categories, theme.compute);
  const float weight =
      MeanCalls::processes / MeanCalls::whole / static_cast<float>(processes.size());
  std::vector<Tint> sums(end - first);
  for (const MeanCalls* const mean : means) {
    for (std::size_t slot = 0; slot < mean->shares.size(); ++slot) {
      const std::span<const std::uint8_t> shares = mean->level(slot, count);
      const Tint tint =
          weight * (slot == MeanCalls::recorded ? tint_of(theme.compute) - tint_of(theme.background)
                                                : tints[slot]);
      for (std::size_t column = first; column < std::min(end, shares.size()); ++column) {
        sums[column - first] += tint * static_cast<float>(shares[column]);
      }
    }
  }
  mixer.add(
      {columns.time_at(static_cast<double>(first)), columns.time_at(static_cast<double>(end))},
      sums);
  return rest;
}

}  // namespace landfall::scene
