#include "viewer/panels/panel.hpp"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QScrollArea>

#include "viewer/core/busy_line.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/panels/controls.hpp"
#include "viewer/panels/flow_layout.hpp"

namespace landfall::viewer {
namespace {

/// Half of this width is enough for a chart with its axes, or for a few columns.
constexpr int least_width_for_two_parts = 640;

}  // namespace

Panel::Panel(const QString& title, Workspace& workspace)
    : workspace_(workspace),
      job_([this](const Job::Failure& failure) { show_failure(failure); }),
      controls_(new QWidget(this)) {
  controls_->setLayout(new FlowLayout(nullptr, {12, 3}));
  controls_->hide();
  show_busy_line(*this, job_);
  connect(&workspace, &Workspace::documents_changed, &job_, &Job::cancel);
  setObjectName(title + " panel");
  setWindowTitle(title);
}

void Panel::add_control(QWidget* control) {
  controls_->layout()->addWidget(control);
}

ButtonRow* Panel::add_choice(const QString& name, const QStringList& choices) {
  auto* const row = new ButtonRow(name, choices);
  add_control(row);
  refresh_on(row->group(), &QButtonGroup::idClicked);
  return row;
}

void Panel::on_another_trace(std::function<void()> take_defaults) {
  connect(&workspace_, &Workspace::documents_changed, this,
          [this, take_defaults = std::move(take_defaults),
           last = std::optional<std::string>()]() mutable {
            const std::string name = workspace_.document()->source.name();
            if (workspace_.is_analysed() && std::exchange(last, name) != name) {
              take_defaults();
            }
          });
}

void Panel::show_failure(const Job::Failure& failure) {
  workspace_.as_notice()(failure);
}

void Panel::outdate() {
  outdated_ = !isVisible() || !workspace_.is_analysed();
  if (!outdated_) {
    refresh();
  }
}

void Panel::showEvent(QShowEvent* /*event*/) {
  if (outdated_) {
    outdate();
  }
}

void Panel::resizeEvent(QResizeEvent* /*event*/) {
  if (auto* const box = qobject_cast<QHBoxLayout*>(layout())) {
    box->setDirection(width() < least_width_for_two_parts ? QBoxLayout::TopToBottom
                                                          : QBoxLayout::LeftToRight);
  }
}

QLabel* make_label(const QString& text, const char* role) {
  auto* const label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setWordWrap(true);
  label->setProperty("role", role);
  label->setText(text);
  // A long name must not widen the window.
  label->setMinimumWidth(1);
  return label;
}

QLabel* make_label(const query::Paragraph& paragraph) {
  constexpr std::array roles{"", "title", "faint"};
  static_assert(roles.size() == shards::count_enumerators<query::Tone>());
  return make_label(shown(paragraph.text), roles.at(static_cast<std::size_t>(paragraph.tone)));
}

QComboBox* make_choice(const QString& name, const QStringList& choices) {
  auto* const box = new QComboBox;
  box->setObjectName(name);
  box->addItems(choices);
  // A click must not give it the focus, or it would swallow the timeline's one-letter shortcuts.
  box->setFocusPolicy(Qt::TabFocus);
  return box;
}

QWidget* make_page(QWidget* contents) {
  auto* const area = new QScrollArea;
  area->setObjectName("page");
  area->setFrameShape(QFrame::NoFrame);
  area->setWidgetResizable(true);
  area->setWidget(contents);
  return area;
}

void empty_layout(QLayout& layout) {
  while (const std::unique_ptr<QLayoutItem> item{layout.takeAt(0)}) {
    if (QWidget* const widget = item->widget()) {
      widget->hide();
      widget->deleteLater();
    }
  }
}

}  // namespace landfall::viewer
