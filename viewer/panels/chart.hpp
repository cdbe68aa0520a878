// A widget that shows one of the active run's charts, with a tooltip and a click.
#pragma once

#include <QWidget>
#include <functional>

#include "viewer/core/scene_painter.hpp"
#include "viewer/core/workspace.hpp"

namespace landfall::viewer {

class HoverCard;

class Chart : public QWidget {
  Q_OBJECT

 public:
  using OnClick = std::function<void(const query::Pointed&)>;

  /// By default, a click goes to the item under it.
  Chart(const QString& name, Workspace& workspace, OnClick on_click = {});

  /// The last chart stays until this one is there, unless the documents change.
  void show_chart(const query::ChartChoice& choice, std::function<void()> when_shown = {});
  /// From now on the wheel zooms and a drag pans, until one of `finest` rows or columns is left.
  void allow_zoom(std::size_t finest) { finest_ = finest; }
  /// Sets the zoomed part of the chart, which overrides ChartChoice::window.
  void set_window(const scene::Box& window);
  /// Draws what it shows now. Only for a receiver of `saving_wanted`.
  Drawing snapshot() const;
  /// Its context menu offers this too.
  void ask_to_save();

 Q_SIGNALS:
  void saving_wanted();
  void window_changed(bool is_zoomed);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  Job::Work drawing();
  void draw_again();
  Job::Work pointing_at(QPointF position, bool is_click,
                        std::function<void(query::Pointed&)> use) const;

  Workspace& workspace_;
  OnClick on_click_;
  std::optional<query::ChartChoice> wanted_;
  std::size_t finest_ = 0;
  scene::Box window_ = scene::whole_chart;
  /// Where the button went down or, in a drag, where the pointer was last.
  std::optional<QPointF> pressed_at_;
  bool is_dragging_ = false;
  std::function<void()> when_shown_;
  std::optional<query::DrawChart> shown_;  ///< What the painter's image is of.
  std::string painted_trace_;  ///< The trace's name. The image stays while it is reloaded.
  ScenePainter painter_;
  HoverCard* card_;
  Job drawing_{workspace_.as_notice()};
  Job pointing_{workspace_.as_notice()};
  Job clicking_{workspace_.as_notice()};
};

}  // namespace landfall::viewer
