// The one owner of what is open, the zoom and the selection. Widgets change it and listen to it.
#pragma once

#include <QElapsedTimer>
#include <QObject>
#include <vector>

#include "scene/view.hpp"
#include "viewer/core/document.hpp"

namespace landfall::viewer {

/// Holds no run, one, or two. Two runs share their zoom, aligned where MPI_Init returns. Times and
/// items are those of the active run, which is the one that the user last pointed into.
class Workspace : public QObject {
  Q_OBJECT

 public:
  /// Quick repeats of a `step` are undone together; each `jump` is undone alone.
  enum class Move : std::uint8_t { jump, step };

  void open(const std::vector<DocumentPtr>& documents);
  /// The same runs read again. The zoom and the open rows stay.
  void refresh(const std::vector<DocumentPtr>& documents);

  std::size_t runs() const { return runs_.size(); }
  std::size_t active() const { return active_; }
  void activate(std::size_t run);
  const DocumentPtr& document(std::size_t run) const { return runs_[run].document; }
  const DocumentPtr& document() const { return document(active_); }
  const scene::TraceIndex& index() const { return document()->index; }
  const scene::View& view(std::size_t run) const { return runs_[run].view; }
  const scene::View& view() const { return view(active_); }
  /// What the panels cover: the measured range, or else the visible one.
  model::TimeRange scope() const { return view().measured.value_or(view().time); }

  const scene::Theme& theme() const { return *theme_; }
  void set_theme(const scene::Theme& theme);

  void show_range(model::TimeRange range, Move move = Move::jump);
  void zoom(double factor, model::Time pivot);
  void pan(double fraction_of_view);
  void show_all();
  /// The measured range, or else the selection, or else the part between Init and Finalize.
  void fit();
  void undo_zoom();
  void redo_zoom();

  void select(const scene::Item& item);
  /// Selects the item and brings it into view, zooming only if it could not be seen otherwise.
  void go_to(const scene::Item& item);
  void choose(const analysis::findings::Finding& finding);
  void measure(std::optional<model::TimeRange> range);
  /// Drops the measured range, the selection and the finding's highlights.
  void clear();

  void toggle_row(scene::ProcessId process);
  void open_all_rows(bool open);
  void scroll_to(std::size_t run, double scroll);
  /// Lets `change` set the switches of every run's view.
  void change_views(const std::function<void(scene::View&)>& change);

 Q_SIGNALS:
  /// Other documents are open, or another is active. All the other signals follow.
  void documents_changed();
  void theme_changed();
  void view_changed();
  void scope_changed();
  void selection_changed();
  void finding_chosen();
  /// The active run's timeline should scroll to this row.
  void row_wanted(scene::ProcessId process);

 private:
  struct Run {
    DocumentPtr document;
    scene::View view;

    model::Time origin() const { return document->analysis.efficiency.working.begin; }
  };

  /// The smallest range of the active run that holds `range_of` each run.
  model::TimeRange spanning(const std::function<model::TimeRange(const Run&)>& range_of) const;
  model::TimeRange bounds() const;
  void set_time(model::TimeRange range);
  void travel(std::vector<model::TimeRange>& from, std::vector<model::TimeRange>& to);
  void announce_documents();

  std::vector<Run> runs_;
  std::size_t active_ = 0;
  const scene::Theme* theme_ = &scene::light_theme();
  std::vector<model::TimeRange> undo_;  ///< Both count from the origin.
  std::vector<model::TimeRange> redo_;
  QElapsedTimer last_step_;
};

}  // namespace landfall::viewer
