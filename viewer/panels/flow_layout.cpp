#include "viewer/panels/flow_layout.hpp"

#include <QWidget>

namespace landfall::viewer {

FlowLayout::FlowLayout(QWidget* parent, QSize gap) : QLayout(parent), gap_(gap) {
  setContentsMargins({});
}

QLayoutItem* FlowLayout::itemAt(int place) const {
  return place >= 0 && place < count() ? items_[static_cast<std::size_t>(place)].get() : nullptr;
}

QLayoutItem* FlowLayout::takeAt(int place) {
  if (place < 0 || place >= count()) {
    return nullptr;
  }
  QLayoutItem* const item = items_[static_cast<std::size_t>(place)].release();
  items_.erase(items_.begin() + place);
  return item;
}

std::vector<QRect> FlowLayout::boxes_in(const QRect& room) const {
  const QRect inner = room.marginsRemoved(contentsMargins());
  std::vector<QRect> boxes;
  QPoint next = inner.topLeft();
  int next_line = inner.top();
  for (const auto& item : items_) {
    if (item->isEmpty()) {
      boxes.emplace_back();
      continue;
    }
    const bool fills_line = item->expandingDirections().testFlag(Qt::Horizontal);
    const int width =
        fills_line ? inner.width() : std::min(inner.width(), item->sizeHint().width());
    const int height =
        item->hasHeightForWidth() ? item->heightForWidth(width) : item->sizeHint().height();
    if (next.x() + width > inner.left() + inner.width()) {
      next = {inner.left(), next_line};
    }
    boxes.emplace_back(next, QSize(width, height));
    next_line = std::max(next_line, next.y() + height + gap_.height());
    next.rx() += width + gap_.width();
  }
  return boxes;
}

int FlowLayout::heightForWidth(int width) const {
  int bottom = 0;
  for (const QRect& box : boxes_in({0, 0, width, 0})) {
    bottom = std::max(bottom, box.y() + box.height());
  }
  return bottom + contentsMargins().bottom();
}

QSize FlowLayout::sizeHint() const {
  QSize size(0, 0);
  for (const auto& item : items_) {
    if (!item->isEmpty()) {
      size.rwidth() += (size.width() > 0 ? gap_.width() : 0) + item->sizeHint().width();
      size.setHeight(std::max(size.height(), item->sizeHint().height()));
    }
  }
  return size.grownBy(contentsMargins());
}

void FlowLayout::setGeometry(const QRect& room) {
  QLayout::setGeometry(room);
  const std::vector<QRect> boxes = boxes_in(room);
  for (std::size_t at = 0; at < boxes.size(); ++at) {
    items_[at]->setGeometry(boxes[at]);
  }
}

}  // namespace landfall::viewer
