// What the mouse and the scrolling keys do in a timeline. The other keys are the window's commands.
#include <QApplication>
#include <QMenu>
#include <QMouseEvent>
#include <QScrollBar>
#include <cmath>

#include "scene/layout.hpp"
#include "scene/steps.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/core/hover_card.hpp"
#include "viewer/timeline/row_actions.hpp"
#include "viewer/timeline/timeline_widget.hpp"

namespace landfall::viewer {

using model::Time;
using model::TimeRange;

namespace {

// For one notch of the wheel.
constexpr double zoom_per_notch = 0.75;
constexpr double pan_per_notch = 0.1;
constexpr double pixels_per_notch = 66;

}  // namespace

std::optional<Time> TimelineWidget::pointed_time() const {
  if (!frame_ || !pointer_ || pointer_->x() < scene::gutter_width) {
    return std::nullopt;
  }
  return scale().time_at(pointer_->x());
}

void TimelineWidget::mousePressEvent(QMouseEvent* event) {
  if (!frame_ || (event->button() != Qt::LeftButton && event->button() != Qt::MiddleButton)) {
    return;
  }
  workspace_.activate(run_);
  hovering_.cancel();
  card_->hide();
  const QPointF position = event->position();
  drag_ = Drag{Drag::Kind::measure, position, scale().time_at(position.x()), view().time, scroll()};
  if (event->button() == Qt::MiddleButton || event->modifiers().testFlag(Qt::ShiftModifier)) {
    drag_->kind = Drag::Kind::pan;
    setCursor(Qt::ClosedHandCursor);
  } else if (position.x() < scale().left()) {
    drag_->kind = Drag::Kind::gutter;
  } else if (position.y() < frame_->geometry.minimap.bottom) {
    drag_->kind = Drag::Kind::minimap;
    drag_->start_time = minimap_scale().time_at(position.x());
    if (!view().time.contains(drag_->start_time)) {
      drag_->start_view = scene::shifted(view().time, drag_->start_time - view().time.middle());
      workspace_.show_range(drag_->start_view, Workspace::Move::nudge);
    }
  }
}

void TimelineWidget::mouseMoveEvent(QMouseEvent* event) {
  pointer_ = event->position();
  if (!drag_) {
    hover(event->position());
    return;
  }
  drag_->moved |= (event->position() - drag_->start).manhattanLength() >=
                  QApplication::startDragDistance() / 2.0;
  if (drag_->moved) {
    continue_drag(event->position());
  }
}

void TimelineWidget::continue_drag(QPointF position) {
  const QPointF distance = position - drag_->start;
  if (drag_->kind == Drag::Kind::measure) {
    const Time now = scale().time_at(std::clamp(position.x(), scale().left(), scale().right()));
    const TimeRange range{std::min(now, drag_->start_time), std::max(now, drag_->start_time)};
    workspace_.measure(now == drag_->start_time ? std::nullopt : std::optional(range));
  } else if (drag_->kind == Drag::Kind::pan) {
    workspace_.scroll_to(
        run_, std::clamp(drag_->start_scroll - distance.y(), 0.0, frame_->geometry.scroll_limit));
    workspace_.show_range(scene::shifted(drag_->start_view, -scale().duration_of(distance.x())),
                          Workspace::Move::nudge);
  } else if (drag_->kind == Drag::Kind::minimap) {
    workspace_.show_range(
        scene::shifted(drag_->start_view, minimap_scale().duration_of(distance.x())),
        Workspace::Move::nudge);
  }
}

void TimelineWidget::mouseReleaseEvent(QMouseEvent* /*event*/) {
  const std::optional<Drag> drag = std::exchange(drag_, std::nullopt);
  unsetCursor();
  if (drag && !drag->moved &&
      (drag->kind == Drag::Kind::measure || drag->kind == Drag::Kind::gutter)) {
    click(drag->start, drag->is_second_click);
  }
}

Job::Work TimelineWidget::pointing_at(QPointF position,
                                      std::function<void(query::Pointed&)> use) const {
  return asking(*workspace_.document(run_),
                query::PointAtFrame{view(), canvas(), to_scene(position)}, std::move(use));
}

void TimelineWidget::click(QPointF position, bool is_double) {
  if (const auto step = scene::step_at(workspace_.outline().steps(), scale().time_at(position.x()));
      step && frame_->geometry.step_ruler.contains(to_scene(position))) {
    workspace_.go_to_step(*step);
    return;
  }
  workspace_.start_in_turn(pointing_at(position, [this, is_double](query::Pointed& pointed) {
    if (pointed.group) {
      if (!is_double) {
        toggle_group(workspace_, *pointed.group);
      }
      return;
    }
    if (const auto* process = std::get_if<scene::ProcessId>(&pointed.item)) {
      workspace_.toggle_row(*process);
      workspace_.select(pointed.item, pointed.function);
      return;
    }
    workspace_.measure(std::nullopt);
    workspace_.select(pointed.item, pointed.function);
    if (scene::is_something(pointed.item)) {
      on_click_();
    }
    if (is_double && pointed.has_a_range) {
      workspace_.fit();
    }
  }));
}

void TimelineWidget::mouseDoubleClickEvent(QMouseEvent* event) {
  mousePressEvent(event);
  if (drag_) {
    drag_->is_second_click = true;
  }
}

void TimelineWidget::hover(QPointF position) {
  if (!frame_ || !workspace_.is_analysed()) {
    return;
  }
  hovering_.start_next(pointing_at(position, [this, position](query::Pointed& pointed) {
    const bool leads_on = pointed.group || std::holds_alternative<scene::ProcessId>(pointed.item) ||
                          frame_->geometry.minimap.contains(to_scene(position)) ||
                          frame_->geometry.step_ruler.contains(to_scene(position));
    setCursor(leads_on ? Qt::PointingHandCursor : Qt::ArrowCursor);
    card_->show_at(position.toPoint(), pointed.description);
  }));
}

void TimelineWidget::contextMenuEvent(QContextMenuEvent* event) {
  if (!frame_ || !workspace_.is_analysed()) {
    return;
  }
  workspace_.activate(run_);
  const QPointF on_its_name(0, event->pos().y());
  workspace_.start_in_turn(
      pointing_at(on_its_name, [this, place = event->globalPos()](query::Pointed& pointed) {
        hovering_.cancel();
        card_->hide();
        make_row_menu(workspace_, pointed, *this).popup(place);
      }));
}

void TimelineWidget::leaveEvent(QEvent* /*event*/) {
  pointer_.reset();
  hovering_.cancel();
  card_->hide();
}

void TimelineWidget::wheelEvent(QWheelEvent* event) {
  if (!frame_) {
    return;
  }
  const QPointF notches = QPointF(event->angleDelta()) / QWheelEvent::DefaultDeltasPerStep;
  const bool zooms = event->modifiers().testFlag(Qt::ControlModifier);
  // With Alt, some platforms turn the wheel's movement sideways.
  if (event->modifiers().testFlag(Qt::AltModifier) ||
      (zooms && event->position().x() < scene::gutter_width)) {
    zoom_rows(std::pow(zoom_per_notch, -(notches.x() + notches.y())), event->position().y());
    return;
  }
  const bool only_pans = event->modifiers().testFlag(Qt::ShiftModifier);
  if (zooms || only_pans || notches.x() != 0) {
    workspace_.activate(run_);
  }
  if (zooms) {
    const double x = std::min(event->position().x(), scale().right());
    workspace_.zoom(std::pow(zoom_per_notch, notches.y()), scale().time_at(x));
  } else if (only_pans) {
    workspace_.pan(-(notches.x() + notches.y()) * pan_per_notch);
  } else {
    workspace_.pan(-notches.x() * pan_per_notch);
    scroll_by(-notches.y() * pixels_per_notch);
  }
}

void TimelineWidget::keyPressEvent(QKeyEvent* event) {
  const double page = scroll_bar_->pageStep() - pixels_per_notch;
  switch (event->key()) {
    case Qt::Key_Up:
      return scroll_by(-pixels_per_notch);
    case Qt::Key_Down:
      return scroll_by(pixels_per_notch);
    case Qt::Key_PageUp:
      return scroll_by(-page);
    case Qt::Key_PageDown:
      return scroll_by(page);
    case Qt::Key_Left:
      return workspace_.pan(-pan_per_notch);
    case Qt::Key_Right:
      return workspace_.pan(pan_per_notch);
    default:
      QWidget::keyPressEvent(event);
  }
}

}  // namespace landfall::viewer
