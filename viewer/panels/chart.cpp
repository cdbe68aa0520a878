#include "viewer/panels/chart.hpp"

#include <QMouseEvent>
#include <QPainter>

#include "viewer/core/busy_line.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/core/hover_card.hpp"

namespace landfall::viewer {

Chart::Chart(const QString& name, Workspace& workspace, OnClick on_click)
    : workspace_(workspace), on_click_(std::move(on_click)), card_(new HoverCard(this)) {
  setObjectName(name);
  setMouseTracking(true);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  show_busy_line(*this, drawing_);
  connect(&workspace, &Workspace::theme_changed, this, &Chart::draw_again);
  connect(&workspace, &Workspace::documents_changed, this, [this] {
    for (Job* const job : {&drawing_, &pointing_, &clicking_}) {
      job->cancel();
    }
    wanted_.reset();
    shown_.reset();
    update();
  });
}

void Chart::show_chart(const query::ChartChoice& choice, std::function<void()> when_shown) {
  wanted_ = choice;
  when_shown_ = std::move(when_shown);
  drawing_.start(drawing());
}

void Chart::draw_again() {
  if (wanted_) {
    drawing_.start_next(drawing());
  }
}

Job::Work Chart::drawing() {
  const query::DrawChart request{*wanted_, canvas_of(*this, workspace_.theme())};
  return asking(*workspace_.document(), request, [this, request](scene::Scene& scene) {
    shown_ = request;
    painter_.paint(scene, request.canvas.pixel_ratio);
    if (request.chart.kind == query::ChartChoice::Kind::time_shares) {
      setFixedHeight(qRound(scene.size.height));
    }
    if (when_shown_) {
      when_shown_();
    }
    update();
  });
}

void Chart::paintEvent(QPaintEvent* /*event*/) {
  if (!shown_) {
    return;
  }
  QPainter(this).drawImage(0, 0, painter_.image());
  if (shown_->canvas.pixel_ratio != devicePixelRatioF() && !drawing_.busy()) {
    draw_again();
  }
}

void Chart::resizeEvent(QResizeEvent* /*event*/) {
  draw_again();
}

Job::Work Chart::pointing_at(QPointF position, bool is_click,
                             std::function<void(query::Pointed&)> use) const {
  return asking(
      *workspace_.document(),
      query::PointAtChart{shown_->chart, shown_->canvas.size, to_scene(position), is_click},
      std::move(use));
}

void Chart::mouseMoveEvent(QMouseEvent* event) {
  // A question about the last chart would have to make it again.
  if (shown_ && !drawing_.busy()) {
    pointing_.start_next(
        pointing_at(event->position(), false, [this, at = event->pos()](query::Pointed& pointed) {
          card_->show_at(at, pointed.description);
        }));
  }
}

void Chart::mousePressEvent(QMouseEvent* event) {
  leaveEvent(event);
  if (shown_ && event->button() == Qt::LeftButton) {
    clicking_.start(pointing_at(event->position(), true, [this](query::Pointed& pointed) {
      on_click_ ? on_click_(pointed) : workspace_.go_to(pointed.item);
    }));
  }
}

void Chart::leaveEvent(QEvent* /*event*/) {
  pointing_.cancel();
  card_->hide();
}

}  // namespace landfall::viewer
