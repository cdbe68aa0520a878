#include "viewer/panels/chart.hpp"

#include <QAction>
#include <QApplication>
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
  setContextMenuPolicy(Qt::ActionsContextMenu);
  connect(addAction("Save this chart…"), &QAction::triggered, this, &Chart::ask_to_save);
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

Drawing Chart::snapshot() const {
  return [session = workspace_.document()->session, request = *shown_](
             const model::Progress& progress) { return session->ask(request, progress); };
}

void Chart::ask_to_save() {
  if (shown_) {
    Q_EMIT saving_wanted();
  }
}

void Chart::set_window(const scene::Box& window) {
  window_ = window;
  leaveEvent(nullptr);
  draw_again();
  Q_EMIT window_changed(window.width() < 1 || window.height() < 1);
}

void Chart::draw_again() {
  if (wanted_) {
    drawing_.start_next(drawing());
  }
}

Job::Work Chart::drawing() {
  wanted_->window = window_;
  const query::DrawChart request{*wanted_, canvas_of(*this, workspace_.theme())};
  return asking(*workspace_.document(), request, [this, request](scene::Scene& scene) {
    shown_ = request;
    painted_trace_ = workspace_.document()->source.name();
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
  if (painted_trace_.empty() || painted_trace_ != workspace_.document()->source.name()) {
    return;
  }
  QPainter(this).drawImage(0, 0, painter_.image());
  if (shown_ && shown_->canvas.pixel_ratio != devicePixelRatioF() && !drawing_.busy()) {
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
  if (pressed_at_ && finest_ > 0) {
    const QPointF by = event->position() - *pressed_at_;
    is_dragging_ = is_dragging_ || by.manhattanLength() >= QApplication::startDragDistance();
    if (is_dragging_) {
      pressed_at_ = event->position();
      set_window(scene::panned(window_, to_scene(size()), to_scene(by)));
    }
    return;
  }
  // While a new chart is being made, asking about the old one would make the session rebuild that.
  if (shown_ && !drawing_.busy()) {
    pointing_.start_next(
        pointing_at(event->position(), false, [this, at = event->pos()](query::Pointed& pointed) {
          card_->show_at(at, pointed.description);
        }));
  }
}

void Chart::mousePressEvent(QMouseEvent* event) {
  leaveEvent(event);
  is_dragging_ = false;
  pressed_at_ = event->button() == Qt::LeftButton ? std::optional(event->position()) : std::nullopt;
}

void Chart::mouseReleaseEvent(QMouseEvent* event) {
  if (std::exchange(pressed_at_, std::nullopt) && !is_dragging_ && shown_) {
    clicking_.start(pointing_at(event->position(), true, [this](query::Pointed& pointed) {
      on_click_ ? on_click_(pointed) : workspace_.go_to(pointed.item);
    }));
  }
}

void Chart::wheelEvent(QWheelEvent* event) {
  if (finest_ == 0) {
    return event->ignore();
  }
  constexpr double zoom_per_notch = 1.4;
  // With Alt held, X11 reports the wheel as horizontal.
  const double notches = (event->angleDelta().x() + event->angleDelta().y()) /
                         double{QWheelEvent::DefaultDeltasPerStep};
  const double factor = std::pow(zoom_per_notch, notches);
  const Qt::KeyboardModifiers held = event->modifiers();
  set_window(scene::zoomed(window_, to_scene(size()), to_scene(event->position()),
                           held.testFlag(Qt::AltModifier) ? 1 : factor,
                           held.testFlag(Qt::ShiftModifier) ? 1 : factor, finest_));
}

void Chart::leaveEvent(QEvent* /*event*/) {
  pointing_.cancel();
  card_->hide();
}

}  // namespace landfall::viewer
