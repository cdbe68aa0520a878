// Bars of time, each divided into its parts: one for each step, rank or function.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scene/time_parts.hpp"

namespace landfall::scene {

struct Bar {
  std::size_t key = 0;  ///< Identifies its step, rank or function to the caller.
  std::string label;
  TimeParts parts;
  std::string group;  ///< Neighbours of one group are set off from the others, under this name.
  /// Where several bars share a pixel, the most prominent one is drawn.
  model::Duration prominence{};
  std::size_t indent = 0;
  std::string note;  ///< Written after a row, or above a column.

  /// "rank 3 · node7"
  std::string full_label() const { return group.empty() ? label : label + " · " + group; }
};

struct BarChart {
  enum class Style : std::uint8_t {
    columns,
    rows,             ///< As many as fit.
    rows_if_all_fit,  ///< Otherwise columns.
  };

  Style style = Style::columns;
  std::vector<Bar> bars;
  std::string title;              ///< Beside the legend, or alone if there are no bars.
  std::string when_merged;        ///< Follows the title where bars share pixels.
  model::Duration full_length{};  ///< Longer bars are cut, and end in an arrow.

  /// The bars whose keys lie within `marked` are underlined.
  Scene draw(Size size, const Theme& theme,
             std::optional<std::pair<std::size_t, std::size_t>> marked = {}) const;
  /// Null where there is none.
  const Bar* bar_at(Size size, Point point) const;
  /// The height to give the chart in a picture.
  double natural_height(double width) const;
};

}  // namespace landfall::scene
