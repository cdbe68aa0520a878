// Requests that draw a chart, for a panel or for a file, and point at it.
#pragma once

#include "query/requests/timeline.hpp"
#include "report/matrix.hpp"
#include "scene/arrival_curve.hpp"
#include "scene/picture.hpp"

namespace landfall::query {

using report::TrafficKind;

/// Each kind reads only the members that concern it.
struct ChartChoice {
  enum class Kind : std::uint8_t { steps, ranks, arrivals, matrix, sizes, time_shares, heat_map };

  Kind kind = Kind::steps;
  model::TimeRange scope;
  report::RankOrder order;
  TrafficKind traffic = TrafficKind::messages;
  scene::Item selected;
  std::optional<scene::Evidence> evidence;
  scene::Figure figure = scene::Figure::computing;  ///< Of the heat map.
  scene::LinkFigure link_figure = scene::LinkFigure::bytes;
  /// The rows of the heat map and the matrix. If empty, each chart takes what suits the run.
  std::optional<scene::Unit> unit;
  scene::Box window = scene::whole_chart;  ///< The zoomed part of a heat map or a matrix.
  std::optional<scene::OtherArrivals> other;
};

/// For ChartChoice::other of another run.
struct CountArrivals {
  using Reply = scene::ArrivalCurve;
  model::TimeRange scope;
  model::Rank rank;  ///< If it is invalid or receives nothing, the rank that receives most.
};

struct DrawChart {
  using Reply = scene::Scene;  ///< The chart of time shares chooses its own height.
  ChartChoice chart;
  Canvas canvas;
};

struct PointAtChart {
  using Reply = Pointed;
  ChartChoice chart;
  scene::Size size;
  scene::Point point;
  bool is_click = false;  ///< Only a click searches for the item, which can be slow.
};

struct Picture {
  scene::Scene scene;
  std::vector<std::string> warnings;
  std::string hint;

  // What it takes to draw another run beside it.
  model::TimeRange range;  ///< That of the charts.
  model::TimeRange shown;  ///< That of the timeline.
  std::vector<model::Rank> pinned;
  std::optional<scene::ScaleEnds> scale;  ///< Of its last chart.
  model::Rank receiver;                   ///< The rank whose arrivals are drawn.
  std::optional<scene::Evidence> finding;
  std::string title;  ///< These two are the finding's.
  std::string summary;
};

enum class Part : std::uint8_t {
  timeline,
  steps,
  ranks,
  tree,
  heat_map,
  matrix,
  sizes,
  arrivals,
  time_shares
};

/// For a command line, in the order of Part.
inline constexpr std::array<std::string_view, 9> part_names{
    "timeline", "steps", "ranks", "tree", "heatmap", "matrix", "sizes", "arrivals", "time"};

struct Render {
  using Reply = Picture;
  std::optional<scene::Size> size;
  std::string finding;  ///< A kind, or a number counted from 1; empty for none.
  bool is_typical = false;
  std::vector<Part> parts;  ///< From the top down. Empty for the default.
  bool is_dark = false;
  ChartChoice chart;  ///< Its kind, scope, order and evidence follow from the rest.
  scene::TimelineChoice timeline;

  // For one of two runs.
  bool has_caption = true;
  std::optional<model::TimeRange> range;
  std::optional<scene::ScaleEnds> least_scale;  ///< What the charts' scales must take in.
};

}  // namespace landfall::query
