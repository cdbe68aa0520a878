// A tooltip that follows the pointer at once, inside its parent, and shows only plain text.
#pragma once

#include <QWidget>

#include "report/text/item_description.hpp"
#include "viewer/core/scene_painter.hpp"

namespace landfall::viewer {

class HoverCard : public QWidget {
 public:
  explicit HoverCard(QWidget* parent);

  /// Hides itself if the description has no title.
  void show_at(QPoint pointer, const report::Description& description);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  ScenePainter painter_;
};

}  // namespace landfall::viewer
