#include "viewer/panels/chart.hpp"

#include <QMouseEvent>
#include <QPainter>

#include "viewer/core/convert.hpp"
#include "viewer/core/hover_card.hpp"

namespace landfall::viewer {

Chart::Chart(const QString& name, const Workspace& workspace, Behaviour behaviour)
    : workspace_(workspace), behaviour_(std::move(behaviour)), card_(new HoverCard(this)) {
  setObjectName(name);
  setMouseTracking(true);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  connect(&workspace, &Workspace::theme_changed, this, [this] { update(); });
}

void Chart::paintEvent(QPaintEvent* /*event*/) {
  const scene::Scene scene = behaviour_.draw(to_scene(size()), workspace_.theme());
  QPainter(this).drawImage(0, 0, painter_.paint(scene, devicePixelRatioF()));
}

void Chart::mouseMoveEvent(QMouseEvent* event) {
  if (behaviour_.describe) {
    card_->show_at(event->pos(),
                   behaviour_.describe(to_scene(size()), to_scene(event->position())));
  }
}

void Chart::mousePressEvent(QMouseEvent* event) {
  card_->hide();
  if (behaviour_.click && event->button() == Qt::LeftButton) {
    behaviour_.click(to_scene(size()), to_scene(event->position()));
  }
}

void Chart::leaveEvent(QEvent* /*event*/) {
  card_->hide();
}

}  // namespace landfall::viewer
