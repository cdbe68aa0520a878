// One run's timeline in a window. It never waits for a frame: until the one for the present view is
// there, it stretches the last.
#pragma once

#include <QElapsedTimer>
#include <QTimer>
#include <QWidget>

#include "scene/time_scale.hpp"
#include "viewer/core/job.hpp"
#include "viewer/core/scene_painter.hpp"
#include "viewer/core/workspace.hpp"

class QScrollBar;

namespace landfall::viewer {

class HoverCard;

class TimelineWidget : public QWidget {
 public:
  /// It is hidden while the workspace has no such run. `on_click` follows a click on an item.
  TimelineWidget(Workspace& workspace, std::size_t run, std::function<void()> on_click);

  /// The canvas for a finished frame, as opposed to a draft.
  query::Canvas canvas() const;
  /// The finished frame of the present view.
  Drawing snapshot() const;
  /// The time under the pointer, if that is in this widget and right of the gutter.
  std::optional<model::Time> pointed_time() const;
  /// Whether the screen shows a frame of the present view, and whether that has full detail.
  bool shows_present_view() const { return frame_ && frame_->version == version_; }
  bool settled() const { return shows_present_view() && frame_->is_finished; }

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  struct Drag {
    enum class Kind : std::uint8_t { measure, pan, minimap, gutter };

    Kind kind = Kind::measure;
    QPointF start;
    model::Time start_time{};
    model::TimeRange start_view;
    double start_scroll = 0;
    bool moved = false;
    bool is_second_click = false;
  };

  /// What is known of the painter's image.
  struct ShownFrame {
    std::uint64_t version = 0;
    model::TimeRange time;
    query::Geometry geometry;
    bool is_finished = false;
  };

  bool has_run() const { return run_ < workspace_.runs(); }
  const scene::View& view() const { return workspace_.view(run_); }
  // These need a frame.
  scene::TimeScale scale() const;
  scene::TimeScale minimap_scale() const;
  double scroll() const;

  void follow_documents();
  void invalidate();
  void ask_for_frames();
  Job::Work drawing(bool is_draft);
  void take(const query::Frame& frame, std::uint64_t version, model::TimeRange time);
  void paint_stretched(QPainter& painter) const;
  void fit_scroll_bar();
  void scroll_by(double pixels);
  /// The row at `y` stays about where it is.
  void zoom_rows(double factor, double y);
  void continue_drag(QPointF position);
  Job::Work pointing_at(QPointF position, std::function<void(query::Pointed&)> use) const;
  void click(QPointF position, bool is_double);
  void hover(QPointF position);

  Workspace& workspace_;
  std::size_t run_;
  std::function<void()> on_click_;
  std::string trace_;  ///< The name of the trace that is shown.
  bool is_analysed_ = false;
  bool may_close_rows_ = false;  ///< Until the first frame of a run, and of its analysis.
  ScenePainter painter_;
  std::optional<ShownFrame> frame_;
  std::uint64_t version_ = 1;  ///< Counts the changes that need a new frame.
  std::uint64_t asked_version_ = 0;
  scene::ProcessId revealed_;  ///< The row that the next frame is to scroll to.
  bool are_drafts_coarse_ = false;
  std::optional<Drag> drag_;
  std::optional<QPointF> pointer_;
  QScrollBar* scroll_bar_;
  HoverCard* card_;
  QElapsedTimer last_change_;
  QTimer rest_timer_;  ///< Runs from a draft until the user has stopped moving.
  Job draft_{workspace_.as_notice()};
  Job refinement_{workspace_.as_notice()};
  Job hovering_{workspace_.as_notice()};
};

}  // namespace landfall::viewer
