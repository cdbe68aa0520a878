// What a user chooses of the heat map and the matrix.
#pragma once

#include <array>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.hpp"
#include "scene/scene.hpp"

namespace landfall::scene {

/// What a row stands for.
enum class Unit : std::uint8_t { rank, host };

/// What a cell of the matrix shows. Only point-to-point messages have a time, a bandwidth and an
/// excess.
enum class LinkFigure : std::uint8_t { bytes, count, time, bandwidth, excess };

/// For a command line, in the order of LinkFigure.
inline constexpr std::array<std::string_view, 5> link_figure_names{"bytes", "count", "time",
                                                                   "bandwidth", "excess"};

/// The part of a chart's columns and rows that is in view, as fractions of all.
inline constexpr Box whole_chart{0, 0, 1, 1};

/// Magnifies by `across` and `down` around the point `at`. It stops when the view is one
/// `finest`-th of the chart.
Box zoomed(Box window, Size size, Point at, double across, double down, std::size_t finest);
/// Follows a drag by so many pixels.
Box panned(Box window, Size size, Point by);

/// The messages that a part of a chart stands for.
struct MessageSet {
  std::vector<model::Rank> senders;  ///< These two are sorted. Empty for all ranks.
  std::vector<model::Rank> receivers;
  std::uint64_t least_bytes = 0;
  std::uint64_t most_bytes = std::numeric_limits<std::uint64_t>::max();
  std::string caption;  ///< "n008 → n009". Empty for all messages.

  bool contains(model::Rank sender, model::Rank receiver, std::uint64_t bytes) const;
};

}  // namespace landfall::scene
