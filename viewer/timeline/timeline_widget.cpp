// Frames and scrolling. The mouse and the keys are in timeline_input.cpp.
#include "viewer/timeline/timeline_widget.hpp"

#include <QPainter>
#include <QScrollBar>

#include "analysis/ranges.hpp"
#include "viewer/core/busy_line.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/core/hover_card.hpp"

namespace landfall::viewer {
namespace {

/// A draft is refined once the view has been still for this long, so that a zoom never waits for a
/// slow frame.
constexpr int milliseconds_before_refining = 80;
/// A change of view that comes later than this after the last one is not part of the same gesture.
constexpr int milliseconds_within_a_gesture = 300;
constexpr int scroll_bar_width = 10;

/// The lower run's legend serves both, unless the upper run needs other keys.
bool needs_legend(const Workspace& workspace, std::size_t run) {
  const std::size_t lowest = workspace.runs() - 1;
  return run == lowest ||
         workspace.document(run)->outline.contents != workspace.document(lowest)->outline.contents;
}

}  // namespace

TimelineWidget::TimelineWidget(Workspace& workspace, std::size_t run,
                               std::function<void()> on_click)
    : workspace_(workspace),
      run_(run),
      on_click_(std::move(on_click)),
      scroll_bar_(new QScrollBar(Qt::Vertical, this)),
      card_(new HoverCard(this)) {
  setObjectName(run == 0 ? "timeline" : "second timeline");
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
  setAttribute(Qt::WA_OpaquePaintEvent);
  setMinimumSize(400, 150);
  show_busy_line(*this, refinement_);
  workspace.put_before_panels(refinement_);
  scroll_bar_->hide();
  rest_timer_.setSingleShot(true);
  connect(&rest_timer_, &QTimer::timeout, this, [this] { refinement_.start(drawing(false)); });
  connect(&workspace, &Workspace::documents_changed, this, &TimelineWidget::follow_documents);
  connect(&workspace, &Workspace::view_changed, this, &TimelineWidget::invalidate);
  connect(&workspace, &Workspace::theme_changed, this, &TimelineWidget::invalidate);
  connect(&workspace, &Workspace::row_wanted, this, [this](scene::ProcessId process) {
    if (workspace_.active() == run_) {
      revealed_ = process;
      invalidate();
    }
  });
  connect(&workspace, &Workspace::row_zoom_wanted, this, [this](double factor) {
    if (workspace_.active() == run_ && frame_) {
      zoom_rows(factor, pointer_ ? pointer_->y() : frame_->geometry.scrolled_top);
    }
  });
  connect(scroll_bar_, &QScrollBar::valueChanged, this, [this](int value) {
    revealed_ = {};
    workspace_.scroll_to(run_, value);
  });
}

query::Canvas TimelineWidget::canvas() const {
  query::Canvas canvas = canvas_of(*this, workspace_.theme());
  canvas.has_legend = needs_legend(workspace_, run_);
  if (workspace_.runs() > 1) {
    canvas.title = (run_ == 0 ? "A: " : "B: ") + workspace_.document(run_)->name();
    if (workspace_.link() == Workspace::Link::by_step) {
      canvas.beside = workspace_.view(1 - run_).time.length();
    }
  }
  return canvas;
}

Drawing TimelineWidget::snapshot() const {
  return [session = workspace_.document(run_)->session,
          request = query::DrawFrame{view(), canvas()}](const model::Progress& progress) {
    return session->ask(request, progress).scene;
  };
}

scene::TimeScale TimelineWidget::scale() const {
  return {view().time, frame_->geometry.plot.left, frame_->geometry.plot.right};
}

scene::TimeScale TimelineWidget::minimap_scale() const {
  return {view().minimap.value_or(workspace_.document(run_)->outline.bounds),
          frame_->geometry.minimap.left, frame_->geometry.minimap.right};
}

double TimelineWidget::scroll() const {
  return std::min(view().scroll, frame_->geometry.scroll_limit);
}

void TimelineWidget::follow_documents() {
  drag_.reset();
  revealed_ = {};
  draft_.cancel();
  const std::string trace = has_run() ? workspace_.document(run_)->source.name() : "";
  const bool is_analysed = workspace_.is_analysed();
  may_close_rows_ |= std::exchange(is_analysed_, is_analysed) != is_analysed || trace_ != trace;
  if (std::exchange(trace_, trace) != trace) {
    frame_.reset();
  }
  setHidden(!has_run());
}

void TimelineWidget::invalidate() {
  ++version_;
  rest_timer_.stop();
  refinement_.cancel();
  hovering_.cancel();
  card_->hide();
  fit_scroll_bar();
  update();
}

void TimelineWidget::ask_for_frames() {
  asked_version_ = version_;
  draft_.start_next(drawing(true));
  // For a single change, the finished frame is requested at once. Waiting for the draft first would
  // take two round trips over a slow link.
  const bool stands_alone =
      !last_change_.isValid() || last_change_.hasExpired(milliseconds_within_a_gesture);
  last_change_.start();
  rest_timer_.start(stands_alone && are_drafts_coarse_ ? 0 : milliseconds_before_refining);
}

Job::Work TimelineWidget::drawing(bool is_draft) {
  query::DrawFrame request{view(), canvas(), revealed_, may_close_rows_};
  request.canvas.is_draft = is_draft;
  return asking(*workspace_.document(run_), request,
                [this, is_draft, version = version_, time = view().time](query::Frame& frame) {
                  are_drafts_coarse_ = is_draft ? !frame.is_finished : are_drafts_coarse_;
                  take(frame, version, time);
                });
}

void TimelineWidget::take(const query::Frame& frame, std::uint64_t version, model::TimeRange time) {
  if (frame_ &&
      (version < frame_->version || (version == frame_->version && frame_->is_finished))) {
    return;
  }
  painter_.paint(frame.scene, devicePixelRatioF());
  frame_ = {version, time, frame.geometry, frame.is_finished};
  if (settled()) {
    rest_timer_.stop();
    refinement_.cancel();
  }
  if (version == version_ && std::exchange(revealed_, {}).valid()) {
    workspace_.scroll_to(run_, frame.geometry.scroll);
  }
  if (version == version_ && std::exchange(may_close_rows_, false) && !frame.closed.empty()) {
    workspace_.close_rows(run_, frame.closed);
  }
  fit_scroll_bar();
  update();
}

void TimelineWidget::paintEvent(QPaintEvent* /*event*/) {
  if (!has_run()) {
    return;
  }
  if (settled() && painter_.image().devicePixelRatio() != devicePixelRatioF()) {
    ++version_;
  }
  if (asked_version_ != version_) {
    ask_for_frames();
  }
  QPainter painter(this);
  if (!settled()) {
    painter.fillRect(rect(), to_qt(workspace_.theme().background));
  }
  if (frame_) {
    painter.drawImage(0, 0, painter_.image());
    paint_stretched(painter);
  }
  if (workspace_.runs() > 1 && workspace_.active() == run_) {
    painter.fillRect(0, 0, 3, height(), to_qt(workspace_.theme().accent));
  }
}

/// Moves the ruler and the rows to where they belong now. What the frame does not hold is blank.
void TimelineWidget::paint_stretched(QPainter& painter) const {
  const query::Geometry& geometry = frame_->geometry;
  const scene::Box plot = geometry.plot;
  const double risen = revealed_.valid() ? 0 : scroll() - geometry.scroll;
  if (shows_present_view() || (frame_->time == view().time && risen == 0)) {
    return;
  }
  const auto copy = [&](const QRectF& clip, const QRectF& from, const QRectF& to) {
    painter.fillRect(clip, to_qt(workspace_.theme().background));
    const double ratio = painter_.image().devicePixelRatio();
    if (from.width() > 0) {
      painter.setClipRect(clip);
      painter.drawImage(to, painter_.image(), QRectF(from.topLeft() * ratio, from.size() * ratio));
      painter.setClipping(false);
    }
  };
  const scene::TimeScale then(frame_->time, plot.left, plot.right);
  const model::TimeRange common = analysis::clipped(frame_->time, view().time);
  const auto part = [&](const scene::TimeScale& of, double top, double bottom) {
    return QRectF(QPointF(of.clamped_x_of(common.begin), top),
                  QPointF(of.clamped_x_of(common.end), bottom));
  };
  const auto stretch = [&](double top, double bottom, double up) {
    copy({QPointF(plot.left, top), QPointF(plot.right, bottom)}, part(then, top, bottom),
         part(scale(), top - up, bottom - up));
  };
  stretch(geometry.minimap.bottom, geometry.scrolled_top, 0);
  stretch(geometry.scrolled_top, plot.bottom, risen);
  const QRectF gutter(0, geometry.scrolled_top, plot.left, plot.bottom - geometry.scrolled_top);
  copy(gutter, gutter, gutter.translated(0, -risen));
}

void TimelineWidget::resizeEvent(QResizeEvent* /*event*/) {
  invalidate();
}

void TimelineWidget::fit_scroll_bar() {
  scroll_bar_->setVisible(has_run() && frame_ && frame_->geometry.scroll_limit > 0);
  if (!has_run() || !frame_) {
    return;
  }
  const QSignalBlocker quiet(scroll_bar_);
  scene::Box plot = frame_->geometry.plot;
  plot.top = frame_->geometry.scrolled_top;
  const int page = qRound(plot.height());
  scroll_bar_->setGeometry(width() - scroll_bar_width - 1, qRound(plot.top), scroll_bar_width,
                           page);
  scroll_bar_->setRange(0, qRound(frame_->geometry.scroll_limit));
  scroll_bar_->setPageStep(page);
  scroll_bar_->setValue(qRound(scroll()));
}

void TimelineWidget::scroll_by(double pixels) {
  scroll_bar_->setValue(scroll_bar_->value() + qRound(pixels));
}

void TimelineWidget::zoom_rows(double factor, double y) {
  const query::Geometry& geometry = frame_->geometry;
  const scene::RowZoom& zoom = geometry.row_zoom;
  const double after = zoom.allowed(zoom.allowed(view().rows.zoom) * factor);
  const double growth = zoom.height_at(after) / zoom.height_at(view().rows.zoom);
  const double depth = std::max(0.0, y - geometry.scrolled_top);
  // Until the last zoom's frame has arrived, the known scroll limit may be too small, so it is not
  // applied.
  const double scrolled = shows_present_view() ? scroll() : view().scroll;
  workspace_.activate(run_);
  workspace_.change_rows([after](scene::RowChoice& rows) { rows.zoom = after; });
  workspace_.scroll_to(run_, std::max(0.0, (scrolled + depth) * growth - depth));
}

}  // namespace landfall::viewer
