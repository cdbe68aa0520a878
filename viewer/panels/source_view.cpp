#include "viewer/panels/source_view.hpp"

#include <QBoxLayout>
#include <QLabel>
#include <QPlainTextEdit>
#include <QTextBlock>
#include <QToolButton>

#include "viewer/core/convert.hpp"
#include "viewer/panels/controls.hpp"
#include "viewer/panels/panel.hpp"

namespace landfall::viewer {
namespace {

constexpr int width_of_a_note = 290;

}  // namespace

SourceView::SourceView(const QString& owner, Workspace& workspace)
    : workspace_(workspace),
      title_(make_label({}, "title")),
      outward_(make_button("Caller", "The line that calls this function")),
      inward_(make_button("Callee", "The function that this line calls")),
      close_(make_button("×", "Close the source")),
      note_(make_label({}, "faint")),
      lines_(new QPlainTextEdit) {
  note_->setObjectName(owner + " source note");
  note_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  lines_->setObjectName(owner + " source");
  lines_->setReadOnly(true);
  lines_->setFrameShape(QFrame::NoFrame);
  lines_->setLineWrapMode(QPlainTextEdit::NoWrap);
  lines_->setTabStopDistance(4 * fontMetrics().horizontalAdvance('8'));
  close_->setObjectName("close the source");
  close_->setProperty("role", "quiet");
  auto* const heading = new QHBoxLayout;
  heading->addWidget(title_, 1);
  for (QToolButton* const button : {outward_, inward_, close_}) {
    heading->addWidget(button);
    button->hide();
  }
  auto* const box = new QVBoxLayout(this);
  box->setContentsMargins(8, 4, 4, 0);
  box->setSpacing(3);
  box->addLayout(heading);
  box->addWidget(note_);
  box->addWidget(lines_, 1);
  box->addStretch();
  connect(outward_, &QToolButton::clicked, this, [this] { read(frame_ - 1); });
  connect(inward_, &QToolButton::clicked, this, [this] { read(frame_ + 1); });
  connect(close_, &QToolButton::clicked, this, &SourceView::dismiss);
  connect(&workspace, &Workspace::documents_changed, this, &SourceView::dismiss);
  connect(&workspace, &Workspace::theme_changed, this, &SourceView::mark_line);
  hide();
}

void SourceView::show_frames(std::size_t run, std::vector<model::SiteId> frames) {
  run_ = run;
  frames_ = frames.empty() ? std::vector{model::SiteId()} : std::move(frames);
  read(frames_.size() - 1);
}

void SourceView::dismiss() {
  reading_.cancel();
  hide();
}

void SourceView::offer_to_close() {
  close_->show();
}

void SourceView::read(std::size_t frame) {
  frame_ = frame;
  outward_->setEnabled(frame > 0);
  inward_->setEnabled(frame + 1 < frames_.size());
  for (QToolButton* const button : {outward_, inward_}) {
    button->setVisible(frames_.size() > 1);
  }
  reading_.start(asking(*workspace_.document(run_), query::ReadSource{frames_[frame]},
                        [this](query::SourceText& text) { show_text(text); }));
}

void SourceView::show_text(const query::SourceText& text) {
  title_->setText(text.title.empty() ? "No source" : shown(text.title));
  note_->setText(shown(text.note));
  note_->setHidden(text.note.empty());
  lines_->setHidden(text.lines.empty());
  setMaximumWidth(text.lines.empty() ? width_of_a_note : QWIDGETSIZE_MAX);
  QStringList lines;
  for (const std::string& line : text.lines) {
    lines.append(QString::fromStdString(line));
  }
  lines_->setPlainText(lines.join('\n'));
  marked_line_ = static_cast<int>(text.marked_line);
  // The line can be centred only once the view has its size.
  show();
  parentWidget()->layout()->activate();
  layout()->activate();
  mark_line();
}

void SourceView::mark_line() {
  QTextEdit::ExtraSelection mark{QTextCursor(lines_->document()->findBlockByNumber(marked_line_))};
  mark.format.setBackground(to_qt(workspace_.theme().accent.with_alpha(0.2)));
  mark.format.setProperty(QTextFormat::FullWidthSelection, true);
  lines_->setExtraSelections({mark});
  lines_->setTextCursor(mark.cursor);
  lines_->centerCursor();
}

}  // namespace landfall::viewer
