// A widget that shows a small scene, with a tooltip and a click.
#pragma once

#include <QWidget>
#include <functional>

#include "report/text/item_description.hpp"
#include "viewer/core/scene_painter.hpp"
#include "viewer/core/workspace.hpp"

namespace landfall::viewer {

class HoverCard;

class Chart : public QWidget {
 public:
  struct Behaviour {
    std::function<scene::Scene(scene::Size, const scene::Theme&)> draw;
    /// Both may be empty.
    std::function<report::Description(scene::Size, scene::Point)> describe;
    std::function<void(scene::Size, scene::Point)> click;
  };

  Chart(const QString& name, const Workspace& workspace, Behaviour behaviour);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  const Workspace& workspace_;
  Behaviour behaviour_;
  ScenePainter painter_;
  HoverCard* card_;
};

}  // namespace landfall::viewer
