// Where everything lies in one frame of the timeline. Drawing and picking share it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "scene/row_list.hpp"
#include "scene/time_scale.hpp"

namespace landfall::scene {

/// The width of the labels left of the plot, and of the margin right of it.
inline constexpr double gutter_width = 176;
inline constexpr double right_margin = 14;
/// Thinner rows show their calls' colours and nothing else.
inline constexpr double least_height_for_detail = 7;

/// One horizontal part of a row.
struct Band {
  enum class Kind : std::uint8_t { calls, code, regions, files, lanes, accesses };

  Kind kind = Kind::calls;
  Box box;
  ProcessId process;       ///< Invalid where it shows the mean of the row's processes.
  model::ThreadId thread;  ///< For calls, code, regions and files. Invalid if the process has none.
  std::size_t level = 0;   ///< For regions; for accesses, which of their lanes.
  LaneKind lanes = LaneKind::sends;  ///< For lanes.
};

/// The height of one level in a band of code, with the line under it.
inline constexpr double code_pitch = 14;
Box level_box(const Band& code, std::size_t level);

inline constexpr double widest_lane_pitch = 14;
inline constexpr double narrowest_lane_pitch = 1;

/// How far the closed rows can be zoomed, and how tall that makes them.
struct RowZoom {
  // The least and the greatest RowChoice::zoom that change anything.
  double least = 1;
  double most = 1;
  double unzoomed_height = 1;

  double allowed(double zoom) const { return std::clamp(zoom, least, most); }
  double height_at(double zoom) const;
};

/// How a band spreads the lanes that are in use over its height.
struct LaneSpacing {
  double top = 0;
  double pitch = 0;
  std::size_t count = 0;
  std::size_t stride = 1;  ///< When they outnumber the pixels, only every so many are drawn.

  double y_of(std::size_t lane) const;
  /// The drawn lane at `y`, if there is one.
  std::optional<std::size_t> lane_at(double y) const;
};

LaneSpacing spacing_of(const Row& row, const Band& band);

/// The index, view and surface must outlive it. Making one visits every process.
class Layout {
 public:
  Layout(const TraceIndex& index, const View& view, const Surface& surface);

  const TraceIndex& index() const { return index_; }
  const View& view() const { return view_; }
  const Surface& surface() const { return surface_; }
  const Theme& theme() const { return *surface_.theme; }

  const TimeScale& scale() const { return scale_; }
  TimeScale minimap_scale() const;
  Box minimap() const;
  Box ruler() const;
  /// It has no height where the run has no steps.
  Box step_ruler() const;
  /// The visible part of the rows, right of the gutter.
  Box plot() const { return plot_; }
  /// Where the pinned rows end, and those that scroll begin.
  double scrolled_top() const { return scrolled_top_; }
  RowZoom row_zoom() const { return row_zoom_; }
  /// How far the rows can be scrolled, and how far they are.
  double scroll_limit() const { return scroll_limit_; }
  double scroll() const { return scroll_; }

  const RowList& row_list() const { return list_; }
  /// The figure that fills a row's bar.
  double full_figure() const { return full_figure_; }
  /// From the top down.
  std::span<const Row> visible_rows() const { return visible_; }
  /// The process's pinned row, or else its own, or else its group's. Null if it is hidden or not
  /// loaded.
  const Row* row_of(ProcessId process) const;
  /// Null between and beyond the rows.
  const Row* row_at(double y) const;
  /// From the top down. The first belongs to the main thread, or is the mean of several.
  std::vector<Band> bands_of(const Row& row) const;

  /// The first band that shows the process alone, or else the mean that it is part of.
  Band band_of(const Row& row, ProcessId process) const;
  /// The band that holds the call, or its process's first when that is hidden.
  std::optional<Box> box_of(model::CallRef call) const;
  /// The middle of the request's lane; empty while its rank is closed.
  std::optional<double> y_of(model::RequestRef request) const;

 private:
  void choose_heights();
  void choose_closed_heights(double singles, double groups, double room);
  double closed_height(const Row& row) const;
  void join_thin_rows();
  void place_rows();
  void scale_figures();
  void count_lanes(Row& row) const;
  Band first_band(const Row& row) const;
  double open_height(ProcessId process) const;

  const TraceIndex& index_;
  const View& view_;
  const Surface& surface_;
  Box plot_;
  TimeScale scale_;
  RowList list_;
  // Of closed rows.
  double single_height_ = 0;
  double group_height_ = 0;
  double pinned_height_ = 0;
  double head_height_ = 0;  ///< The height of an open row's first band, with insets.
  double lane_pitch_ = 0;
  double scroll_limit_ = 0;
  double scroll_ = 0;
  double scrolled_top_ = 0;
  double full_figure_ = 0;
  RowZoom row_zoom_;
  std::vector<Row> rows_;
  std::vector<Row> visible_;
  model::Column<ProcessId, std::size_t> row_places_;  ///< In `rows_`, or beyond its end.
};

}  // namespace landfall::scene
