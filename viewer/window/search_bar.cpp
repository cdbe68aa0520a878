#include "viewer/window/search_bar.hpp"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QRegularExpression>

#include "model/wording.hpp"
#include "scene/steps.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/panels/panel.hpp"

namespace landfall::viewer {

SearchBar::SearchBar(Workspace& workspace)
    : workspace_(workspace), text_(new QLineEdit), result_(make_label({}, "faint")) {
  text_->setObjectName("search");
  text_->setPlaceholderText(
      "A call, function, file:line, rank or host; step 31; a time such as 1.5s");
  result_->setObjectName("search result");
  auto* const box = new QHBoxLayout(this);
  box->setContentsMargins(12, 5, 12, 5);
  box->addWidget(text_, 1);
  box->addWidget(result_, 1);
  connect(&workspace, &Workspace::documents_changed, &job_, &Job::cancel);
  hide();
}

void SearchBar::begin() {
  result_->setText("Enter: next · Shift+Enter: previous · Esc: close");
  show();
  text_->setFocus();
  text_->selectAll();
}

void SearchBar::find_next(scene::Direction direction) {
  const std::string text = text_->text().trimmed().toStdString();
  if (text.empty()) {
    begin();
    return;
  }
  if (go_to_place(text_->text().trimmed())) {
    return;
  }
  const auto show_match = [this](const scene::Match& match) {
    result_->setText(match.count == 0 ? "No match"
                                      : shown(model::format_count(match.number) + " of " +
                                              model::format_count(match.count)));
    workspace_.go_to(match.item);
  };
  // In turn, since it goes on from the last match.
  workspace_.in_turn([this, text, direction, show_match] {
    const scene::View& view = workspace_.view();
    job_.start(asking(*workspace_.document(),
                      query::Search{text, view.selected, view.time.begin, direction}, show_match));
  });
}

bool SearchBar::go_to_place(const QString& text) {
  static const QRegularExpression step_pattern("^step *([0-9][0-9,]*)$",
                                               QRegularExpression::CaseInsensitiveOption);
  const scene::StepList steps = workspace_.outline().steps();
  const model::TimeRange bounds = workspace_.outline().bounds;
  std::string refusal;
  if (const QRegularExpressionMatch match = step_pattern.match(text); match.hasMatch()) {
    const std::size_t count = steps.ranges.size();
    if (const auto step =
            scene::step_numbered(steps, match.captured(1).remove(',').toULongLong())) {
      workspace_.go_to_step(*step);
    } else {
      refusal = !workspace_.is_analysed() ? "The steps are known when the analysis has ended"
                : count == 0              ? "No main loop was found"
                             : "The steps are " + std::to_string(scene::number_of_step(steps, 0)) +
                                   " to " + std::to_string(scene::number_of_step(steps, count - 1));
    }
  } else if (const auto time = model::parse_duration(text.toStdString());
             time && text.back().isLetter()) {
    if (bounds.contains(*time)) {
      workspace_.navigate(query::command::GoToTime{*time});
    } else {
      refusal = "What is loaded runs from " + model::format_duration(bounds.begin) + " to " +
                model::format_duration(bounds.end);
    }
  } else {
    return false;
  }
  job_.cancel();
  result_->setText(shown(refusal));
  setHidden(refusal.empty());
  return true;
}

void SearchBar::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
    const bool back = event->modifiers().testFlag(Qt::ShiftModifier);
    find_next(back ? scene::Direction::backward : scene::Direction::forward);
  } else {
    QWidget::keyPressEvent(event);
  }
}

}  // namespace landfall::viewer
