#include "viewer/window/search_bar.hpp"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>

#include "model/wording.hpp"
#include "scene/search.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/panels/panel.hpp"

namespace landfall::viewer {

SearchBar::SearchBar(Workspace& workspace)
    : workspace_(workspace), text_(new QLineEdit), result_(make_label({}, "faint")) {
  text_->setObjectName("search");
  text_->setPlaceholderText("A call, function, file:line, rank or host");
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
  job_.start([this, text, direction, document = workspace_.document(),
              view = workspace_.view()](const model::Progress& progress) {
    const scene::Match match =
        scene::search(document->index, text, view.selected, view.time.begin, direction, progress);
    return [this, match] {
      result_->setText(match.count == 0 ? "No match"
                                        : shown(model::format_count(match.number) + " of " +
                                                model::format_count(match.count)));
      workspace_.go_to(match.item);
    };
  });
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
