// All that a window or a command can ask of a run. Each request names the type of its reply. Both
// are plain values, so they mean the same within one process and over a connection.
#pragma once

#include "analysis/replay/what_if.hpp"
#include "query/outline.hpp"
#include "report/call_tree.hpp"
#include "report/text/item_description.hpp"
#include "report/text/text.hpp"
#include "scene/search.hpp"

namespace landfall::query {

/// The first of all requests reads the trace or its index.
struct GetOutline {
  using Reply = Outline;
  bool waits_for_analysis = false;
};

// The timeline.

/// A scene::Surface without its pointer.
struct Canvas {
  scene::Size size;
  double pixel_ratio = 1;
  bool is_dark = false;
  bool is_draft = false;
  bool has_legend = true;
  std::string title;

  scene::Surface surface() const {
    return {size,     pixel_ratio, is_dark ? &scene::dark_theme() : &scene::light_theme(),
            is_draft, has_legend,  title};
  }
};

/// What a scene::Layout says of a frame's parts.
struct Geometry {
  scene::Box minimap;
  scene::Box step_ruler;
  scene::Box plot;
  double scroll = 0;
  double scroll_limit = 0;
};

struct Frame {
  scene::Scene scene;
  Geometry geometry;
  bool is_finished = true;  ///< A draft is too, where it lacks nothing.
};

struct DrawFrame {
  using Reply = Frame;
  scene::View view;
  Canvas canvas;
  scene::ProcessId revealed;  ///< If it is valid, the frame scrolls to its row.
};

/// What lies under a point.
struct Pointed {
  scene::Item item;
  report::Description description;
  bool has_a_range = false;
  std::string function;             ///< See scene::function_of.
  std::optional<std::size_t> step;  ///< In the chart of the steps.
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

// The panels.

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

struct ListCalls {
  using Reply = TableContents;
  model::TimeRange scope;
};

/// Of very many, it lists those that sort first.
struct ListMessages {
  using Reply = TableContents;
  static constexpr int column_of_sending = 4;

  model::TimeRange scope;
  int column = column_of_sending;
  bool is_ascending = true;
};

struct ListPairs {
  using Reply = TableContents;
  model::TimeRange scope;
  TrafficKind traffic = TrafficKind::messages;
};

struct ListRanks {
  using Reply = TableContents;
};

struct DescribeEvidence {
  using Reply = Page;
  scene::Evidence evidence;
};

struct DescribeRun {
  using Reply = Page;
};

struct Details {
  std::string title;
  TableContents table;
  std::vector<std::string> source;  ///< Numbered lines. Empty if the file or its line is not there.
  std::uint32_t marked_line = 0;    ///< Within those.
};

struct Describe {
  using Reply = Details;
  std::variant<scene::Item, analysis::WaitChain> subject;
};

struct Tree {
  report::CallTree nodes = report::CallTree(1);
  std::optional<std::size_t> empty_side;  ///< It has no time on record, so there is no tree.
};

/// Of one side or two.
struct BuildCallTree {
  using Reply = Tree;
  std::vector<model::Selection> sides;
  report::TreeDirection direction = report::TreeDirection::top_down;
};

/// A report::TreeSide with the names that it needs, to be joined with that of another run.
struct NamedSide {
  model::Definitions definitions;
  analysis::TimeTree tree;
  std::size_t ranks = 0;
  analysis::RegionTimes regions;
};

struct GetTreeSide {
  using Reply = NamedSide;
  model::Selection selection;
};

struct Forecast {
  std::string answer;
  std::string command;
  std::vector<std::string> caveats;
};

struct AskWhatIf {
  using Reply = Forecast;
  analysis::WhatIf what_if;
};

struct HasFunction {
  using Reply = bool;
  std::string name;
};

// The commands. Each reads and analyses no more than it needs.

struct Printout {
  std::string text;     ///< Empty if it went straight to an Output.
  std::string failure;  ///< Why a --fail-on condition holds.
  std::vector<std::string> warnings;
  std::string hint;  ///< See Study::hint.
};

struct Summarise {
  using Reply = Printout;
  static constexpr std::string_view any_kind = "any";

  bool as_json = false;
  report::TextStyle style;
  std::vector<std::string> fail_on;  ///< Kinds of finding, or `any_kind`.
};

struct Predict {
  using Reply = Printout;
  bool as_json = false;
  report::TextStyle style;
  analysis::WhatIf what_if;  ///< With no change, each standard one is tried.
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

/// index::Figures, packed, so that few files need to know them.
struct PackedFigures {
  std::string bytes;
  std::vector<std::string> warnings;
};

struct GetFigures {
  using Reply = PackedFigures;
};

using Request = std::variant<GetOutline, DrawFrame, PointAtFrame, Navigate, Search, DrawChart,
                             PointAtChart, ListCalls, ListMessages, ListPairs, ListRanks,
                             DescribeEvidence, DescribeRun, Describe, BuildCallTree, GetTreeSide,
                             AskWhatIf, HasFunction, Summarise, Predict, Render, GetFigures>;
using Reply =
    std::variant<Outline, Frame, Pointed, Destination, scene::Match, scene::Scene, TableContents,
                 Page, Details, Tree, NamedSide, Forecast, bool, Printout, Picture, PackedFigures>;

}  // namespace landfall::query
