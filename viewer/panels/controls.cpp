#include "viewer/panels/controls.hpp"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QToolButton>

#include "model/wording.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/panels/panel.hpp"

namespace landfall::viewer {

QToolButton* make_button(const QString& text, const QString& tip) {
  auto* const button = new QToolButton;
  button->setObjectName(text);
  button->setText(text);
  button->setToolTip(tip);
  button->setProperty("role", "control");
  return button;
}

ButtonRow::ButtonRow(const QString& name, const QStringList& choices) {
  setObjectName(name);
  auto* const box = new QHBoxLayout(this);
  box->setContentsMargins({});
  box->setSpacing(1);
  for (int id = 0; id < choices.size(); ++id) {
    QToolButton* const button = make_button(choices[id]);
    button->setCheckable(true);
    button->setChecked(id == 0);
    group_.addButton(button, id);
    box->addWidget(button);
  }
}

FoldedText::FoldedText(std::string noun, const char* role)
    : noun_(std::move(noun)), line_(new QPushButton), whole_(make_label({}, role)) {
  line_->setObjectName(QString::fromStdString(noun_ + 's'));
  line_->setProperty("role", role);
  line_->setCheckable(true);
  line_->setFocusPolicy(Qt::TabFocus);
  line_->setCursor(Qt::PointingHandCursor);
  line_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  whole_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  auto* const box = new QVBoxLayout(this);
  box->setContentsMargins({});
  box->setSpacing(2);
  box->addWidget(line_);
  box->addWidget(whole_);
  connect(line_, &QPushButton::toggled, this, &FoldedText::update_line);
  set_texts({});
}

void FoldedText::set_texts(const std::vector<std::string>& texts) {
  texts_.clear();
  for (const std::string& text : texts) {
    texts_.append(shown(text));
  }
  whole_->setText(texts_.join("\n\n"));
  update_line();
  setHidden(texts.empty());
}

void FoldedText::resizeEvent(QResizeEvent* /*event*/) {
  update_line();
}

void FoldedText::update_line() {
  constexpr int padding = 14;
  const QString count =
      shown(model::format_count(static_cast<std::uint64_t>(texts_.size()), noun_));
  const QString text = line_->isChecked() ? "▾ " + count : "▸ " + count + ": " + texts_.value(0);
  line_->setText(
      fontMetrics().elidedText(text, Qt::ElideRight, width() - padding).replace('&', "&&"));
  whole_->setVisible(line_->isChecked());
}

QStringList names_of_traffic() {
  return {"Messages", "One-sided", "Collectives"};
}

QString plain_tip(const QString& text) {
  return "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

}  // namespace landfall::viewer
