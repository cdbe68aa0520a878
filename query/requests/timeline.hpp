// Requests that draw the timeline, point at it and move through it.
#pragma once

#include "query/outline.hpp"
#include "report/text/item_description.hpp"
#include "scene/chart_choice.hpp"
#include "scene/layout.hpp"
#include "scene/search.hpp"

namespace landfall::query {

/// A scene::Surface as a plain value, with a flag in place of the pointer to the theme.
struct Canvas {
  scene::Size size;
  double pixel_ratio = 1;
  bool is_dark = false;
  bool is_draft = false;
  bool has_legend = true;
  std::string title;
  std::optional<model::Duration> beside;

  scene::Surface surface() const {
    return {size,     pixel_ratio, is_dark ? &scene::dark_theme() : &scene::light_theme(),
            is_draft, has_legend,  title,
            beside};
  }
};

/// What a scene::Layout says of a frame's parts.
struct Geometry {
  scene::Box minimap;
  scene::Box step_ruler;
  scene::Box plot;
  double scroll = 0;
  double scroll_limit = 0;
  double scrolled_top = 0;  ///< The rows above are pinned.
  scene::RowZoom row_zoom;
};

struct Frame {
  scene::Scene scene;
  Geometry geometry;
  bool is_finished = true;               ///< Also true of a draft that lacks no detail.
  std::vector<scene::ProcessId> closed;  ///< See DrawFrame::may_close_rows.
};

struct DrawFrame {
  using Reply = Frame;
  scene::View view;
  Canvas canvas;
  scene::ProcessId revealed;  ///< If it is valid, the frame scrolls to its row.
  /// Lets the frame close rows that the first view has opened, from the top, until every rank is in
  /// sight.
  bool may_close_rows = false;
};

/// What lies under a point.
struct Pointed {
  scene::Item item;
  report::Description description;
  bool has_a_range = false;
  std::string function;                       ///< See scene::function_of.
  std::optional<std::size_t> step;            ///< In the chart of the steps, or the heat map.
  std::optional<model::TimeRange> slice;      ///< In the heat map of a run without steps.
  std::optional<scene::MessageSet> messages;  ///< After a click on the matrix or the sizes.
  /// On the name or the mean of a folded group: its position in TraceIndex::groups, and its ranks.
  std::optional<std::size_t> group;
  std::vector<scene::ProcessId> members;
};

struct PointAtFrame {
  using Reply = Pointed;
  scene::View view;
  Canvas canvas;
  scene::Point point;
};

namespace command {

/// Selects the item and brings it into view: see scene::range_to_show.
struct GoTo {
  scene::Item item;
  bool keeps_selection_in_view = false;
};
struct FollowMessage {
  scene::Direction direction = scene::Direction::forward;
};
struct GoToNeighbour {
  scene::Direction direction = scene::Direction::forward;
};
struct GoToTime {
  model::Time time{};
};
struct FitSelection {};
/// If no rank is open, it opens the one that computes longest in the view.
struct ShowSomeCode {};
/// Draws the chain behind the selected wait, or else behind the evidence.
struct ExplainWait {};

}  // namespace command

using Command = std::variant<command::GoTo, command::FollowMessage, command::GoToNeighbour,
                             command::GoToTime, command::FitSelection, command::ShowSomeCode,
                             command::ExplainWait, scene::Evidence>;

struct Destination {
  scene::View view;
  scene::ProcessId row;  ///< To scroll to; may be invalid.
  std::string refusal;   ///< Why the command has no effect.
};

struct Navigate {
  using Reply = Destination;
  scene::View view;
  Command command;
};

struct Search {
  using Reply = scene::Match;
  std::string text;
  scene::Item from;
  model::Time time{};
  scene::Direction direction = scene::Direction::forward;
};

}  // namespace landfall::query
