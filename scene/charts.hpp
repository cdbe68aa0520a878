// The histogram of message sizes, with what lies under a point.
#pragma once

#include <optional>
#include <span>

#include "analysis/statistics/statistics.hpp"
#include "scene/chart_choice.hpp"
#include "scene/theme.hpp"

namespace landfall::scene {

/// The messages that one column stands for, and its tooltip.
struct ChartPart {
  MessageSet messages;
  std::string text;
};

class SizeHistogram {
 public:
  SizeHistogram() = default;
  explicit SizeHistogram(std::span<const analysis::SizeClass> sizes);

  Scene draw(Size size, const Theme& theme) const;
  std::optional<ChartPart> part_at(Size size, Point point) const;

 private:
  /// The room for one class's bars.
  Box column_of(std::size_t position, Size size) const;

  std::vector<analysis::SizeClass> sizes_;
};

/// Says `text` in the middle of an otherwise empty scene.
Scene draw_notice(std::string text, Size size, const Theme& theme);

}  // namespace landfall::scene
