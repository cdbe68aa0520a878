#include "scene/chart_choice.hpp"

#include <algorithm>

#include "scene/grid.hpp"

namespace landfall::scene {
namespace {

/// Moves the span of that length from `first`, so that it lies between 0 and 1.
std::pair<double, double> within_chart(double first, double length) {
  first = std::clamp(first, 0.0, 1 - length);
  return {first, first + length};
}

}  // namespace

Box zoomed(Box window, Size size, Point at, double across, double down, std::size_t finest) {
  const Box plot = plot_of_grid(size);
  const auto zoom = [finest](double first, double length, double pivot, double factor) {
    pivot = std::clamp(pivot, 0.0, 1.0);
    const double least = 1 / static_cast<double>(std::max<std::size_t>(finest, 1));
    const double wanted = std::clamp(length / factor, least, 1.0);
    return within_chart(first + pivot * (length - wanted), wanted);
  };
  const auto [left, right] =
      zoom(window.left, window.width(), (at.x - plot.left) / plot.width(), across);
  const auto [top, bottom] =
      zoom(window.top, window.height(), (at.y - plot.top) / plot.height(), down);
  return {left, top, right, bottom};
}

Box panned(Box window, Size size, Point by) {
  const Box plot = plot_of_grid(size);
  const auto pan = [](double first, double length, double share) {
    return within_chart(first - share * length, std::min(length, 1.0));
  };
  const auto [left, right] = pan(window.left, window.width(), by.x / plot.width());
  const auto [top, bottom] = pan(window.top, window.height(), by.y / plot.height());
  return {left, top, right, bottom};
}

bool MessageSet::contains(model::Rank sender, model::Rank receiver, std::uint64_t bytes) const {
  return least_bytes <= bytes && bytes <= most_bytes &&
         (senders.empty() || std::ranges::binary_search(senders, sender)) &&
         (receivers.empty() || std::ranges::binary_search(receivers, receiver));
}

}  // namespace landfall::scene
