// The rows that a view asks for, from the top down, before they have heights.
#pragma once

#include "scene/row_figures.hpp"
#include "scene/view.hpp"

namespace landfall::scene {

/// More rows than this fit no window at a height that takes a label.
inline constexpr std::size_t most_rows_unsqueezed = 24;

/// One process or one folded group. A Layout joins neighbours that are too thin.
struct Row {
  std::span<const ProcessId> processes;
  double top = 0;
  double bottom = 0;
  bool open = false;
  bool is_pinned = false;
  bool is_member = false;            ///< It stands under the row of its group.
  std::optional<std::size_t> group;  ///< Its position in TraceIndex::groups.
  /// The process with the highest figure, or the selected one. A group shows it beside its mean.
  ProcessId worst;
  double figure = 0;  ///< That of `worst`, or for Figure::caused the sum over `processes`.
  /// For an open row, how many lanes of each LaneKind are in use in the view. A row that is
  /// scrolled out of sight counts all its lanes.
  std::array<std::size_t, lane_kinds.size()> lanes{};

  double height() const { return bottom - top; }
};

/// The figure that has a bar beside each row: the one that sorts them, or else, of many ranks, the
/// waiting that they cause in view.
std::optional<Figure> figure_shown(const TraceIndex& index, const View& view);

/// The index and the view must outlive it. Making one visits every process.
class RowList {
 public:
  RowList(const TraceIndex& index, const View& view);
  RowList(RowList&&) = default;

  /// The pinned ones come first. They refer to this object.
  const std::vector<Row>& rows() const { return rows_; }
  std::size_t hidden() const { return hidden_; }
  /// The time that the figures cover.
  model::TimeRange range() const { return range_; }
  /// Makes `row` take in `next`, whose processes must follow its own.
  void join(Row& row, const Row& next) const;

 private:
  double figure_of(ProcessId id) const { return figures_ ? (*figures_)[id] : 0; }
  bool precedes(double figure, double other) const;
  bool is_worse(ProcessId id, ProcessId than) const;
  bool is_open(ProcessId id) const;
  bool is_wanted(ProcessId id) const;
  Row row_of(std::span<const ProcessId> processes) const;
  std::vector<Row> shown_groups();
  void add_pinned();
  void add_group(Row group);
  void sort_and_cut(std::vector<Row>& rows);

  const TraceIndex& index_;
  const View& view_;
  const RowChoice& choice_;
  model::TimeRange range_;
  std::shared_ptr<const Figures> figures_;
  std::vector<ProcessId> shown_;  ///< Group after group. It is never reallocated.
  std::vector<Row> rows_;
  std::size_t hidden_ = 0;
};

}  // namespace landfall::scene
