// Rows and columns of shaded cells, with axes and a scale: the form of the heat map and the matrix.
//
// Its cost follows the cells that it is given, not rows times columns. Where several cells share a
// place on the screen, the darkest is drawn, so that an outlier is never averaged away.
#pragma once

#include <functional>
#include <optional>

#include "scene/chart_choice.hpp"
#include "scene/index/block_tree.hpp"

namespace landfall::scene {

struct GridAxis {
  std::string title;
  std::size_t count = 0;
  std::function<std::string(std::size_t)> label;
  std::optional<std::size_t> notable;  ///< It is always labelled, and pointed at.
};

struct GridCell {
  std::uint32_t row = 0;
  std::uint32_t column = 0;
  float value = 0;           ///< NaN where the trace does not show it.
  std::uint32_t detail = 0;  ///< An index into the tables of whoever fills the grid.
};

/// The values at the two ends of a chart's scale.
struct ScaleEnds {
  double low = 0;
  double high = 0;
};

/// A colour for each darkness from 0 to 1.
using Shading = std::function<Color(const Theme&, double)>;
Shading shading_of(Category category);
Shading shading_of(Color Theme::*color);

struct GridScale {
  ScaleEnds extent;
  Shading shading;
  bool is_logarithmic = false;
  bool is_reversed = false;  ///< Low values are dark.
  double faintest = 0;       ///< The least shade, which sets a cell off from an empty place.
  std::function<std::string(double)> format;

  /// From 0 for the palest to 1 for the darkest, and beyond those outside `extent`.
  double darkness_of(double value) const;
};

/// What is selected elsewhere, to be marked along the axes.
struct GridMarks {
  ItemRange columns;
  std::optional<std::size_t> row;
};

struct Grid {
  /// What lies at one place on the screen.
  struct Spot {
    const GridCell* cell = nullptr;
    ItemRange rows;
    ItemRange columns;
  };

  std::string title;  ///< Alone, if there are no cells.
  std::string note;   ///< What stands out, in words.
  GridAxis columns;
  GridAxis rows;
  GridScale scale;
  std::vector<GridCell> cells;
  Size least_cell{2, 2};  ///< In pixels.

  Scene draw(Size size, const Box& window, const Theme& theme, const GridMarks& marks = {}) const;
  /// Empty where no cell is drawn.
  std::optional<Spot> spot_at(Size size, const Box& window, Point point) const;
  /// The height to give it in a picture, if its cells may take up to `most`.
  double natural_height(double most) const;
};

/// Where the cells lie in a grid of that size.
Box plot_of_grid(Size size);

}  // namespace landfall::scene
