// Requests that draw a chart, for a panel or for a file, and point at it.
#pragma once

#include "query/requests/timeline.hpp"

namespace landfall::query {

enum class TrafficKind : std::uint8_t { messages, one_sided, collectives };

/// Each kind reads only the members that concern it.
struct ChartChoice {
  enum class Kind : std::uint8_t { steps, ranks, arrivals, matrix, sizes, time_shares };

  Kind kind = Kind::steps;
  model::TimeRange scope;
  report::RankOrder order;
  TrafficKind traffic = TrafficKind::messages;
  scene::Item selected;
  std::optional<scene::Evidence> evidence;
};

struct DrawChart {
  using Reply = scene::Scene;  ///< That of the time shares has a height of its own.
  ChartChoice chart;
  Canvas canvas;
};

struct PointAtChart {
  using Reply = Pointed;
  ChartChoice chart;
  scene::Size size;
  scene::Point point;
  bool is_click = false;  ///< Only then is it worth a search for the item.
};

struct Picture {
  scene::Scene scene;
  std::vector<std::string> warnings;
  std::string hint;
};

struct Render {
  using Reply = Picture;
  std::optional<scene::Size> size;
  std::string finding;  ///< A kind, or a number counted from 1; empty for none.
  bool is_typical = false;
  /// Any of "timeline", "steps", "ranks" and "tree", from the top down. Empty for the default.
  std::vector<std::string> parts;
  bool is_dark = false;
};

}  // namespace landfall::query
