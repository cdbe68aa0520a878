// The communication matrix and the histogram of message sizes, with what lies under a point.
#pragma once

#include <optional>
#include <span>

#include "analysis/statistics/statistics.hpp"
#include "scene/search.hpp"

namespace landfall::scene {

/// The messages that one cell or column stands for, and its tooltip.
struct ChartPart {
  MessageFilter filter;
  std::string text;
};

/// Bytes between groups of ranks: single ranks, unless there are more than a panel has pixels.
class TrafficMatrix {
 public:
  TrafficMatrix() = default;
  /// `counted` is the noun for what the cells count. Its text must outlive the matrix.
  TrafficMatrix(std::span<const analysis::MatrixCell> cells, std::size_t ranks,
                std::string_view counted = "message");

  Scene draw(Size size, const Theme& theme) const;
  std::optional<ChartPart> part_at(Size size, Point point) const;

 private:
  Box grid_in(Size size) const;
  model::IdRange<model::Rank> ranks_of(std::size_t group) const;
  void draw_axes(const Box& grid, const Theme& theme, Shapes& out) const;

  std::size_t ranks_ = 0;
  std::size_t ranks_per_group_ = 1;
  std::size_t groups_ = 0;
  std::vector<analysis::Traffic> cells_;  ///< By sender, then receiver.
  std::uint64_t most_bytes_ = 0;
  std::string_view counted_ = "message";
};

class SizeHistogram {
 public:
  SizeHistogram() = default;
  SizeHistogram(std::span<const analysis::SizeClass> sizes, std::size_t ranks);

  Scene draw(Size size, const Theme& theme) const;
  std::optional<ChartPart> part_at(Size size, Point point) const;

 private:
  /// The room for one class's bars.
  Box column_of(std::size_t position, Size size) const;

  std::vector<analysis::SizeClass> sizes_;
  std::size_t ranks_ = 0;
};

/// Says `text` in the middle of an otherwise empty scene.
Scene draw_notice(std::string text, Size size, const Theme& theme);

}  // namespace landfall::scene
