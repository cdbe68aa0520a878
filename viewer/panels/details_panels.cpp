// The details of the selection or of a chain of waits, with the source where its file is at hand.
#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPlainTextEdit>
#include <QTextBlock>

#include "viewer/core/convert.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/panels/table.hpp"

namespace landfall::viewer {
namespace {

/// In pixels. A detail may be a call with three long names of functions.
constexpr int widest_detail = 1200;

class DetailsPanel : public Panel {
 public:
  /// Empty where there is nothing to describe. The panel then shows `invitation`.
  using Subject = std::optional<query::Describe> (*)(const scene::View&);

  DetailsPanel(const QString& title, Workspace& workspace, Subject subject, std::string invitation,
               void (Workspace::*changed)())
      : Panel(title, workspace),
        subject_(subject),
        invitation_(std::move(invitation)),
        title_(make_label({}, "title")),
        details_(new Table(title + " details", Table::Sorting::fixed,
                           [this](const scene::Item& item) { workspace_.follow_to(item); })),
        source_(new QPlainTextEdit) {
    title_->setObjectName(title + " title");
    title_->setContentsMargins(6, 6, 6, 2);
    details_->horizontalHeader()->hide();
    details_->horizontalHeader()->setMaximumSectionSize(widest_detail);
    source_->setObjectName(title + " source");
    source_->setReadOnly(true);
    source_->setFrameShape(QFrame::NoFrame);
    source_->setLineWrapMode(QPlainTextEdit::NoWrap);
    auto* const left = new QVBoxLayout;
    left->addWidget(title_);
    left->addWidget(details_);
    auto* const box = new QHBoxLayout(this);
    box->setContentsMargins(6, 0, 0, 0);
    box->addLayout(left, 5);
    box->addWidget(source_, 4);
    connect(&workspace, &Workspace::documents_changed, this, [this] { show_details({}); });
    refresh_on(workspace, changed);
    refresh_on(workspace, &Workspace::documents_changed);
    refresh_on(workspace, &Workspace::theme_changed);
  }

 private:
  void refresh() override {
    if (const std::optional<query::Describe> request = subject_(workspace_.view())) {
      ask(*request, [this](query::Details& details) { show_details(std::move(details)); });
    } else {
      job_.cancel();
      show_details({invitation_});
    }
  }

  void show_details(query::Details details) {
    title_->setText(shown(details.title));
    details_->set_contents(std::move(details.table));
    source_->setHidden(details.source.empty());
    layout()->activate();
    QStringList lines;
    for (const std::string& line : details.source) {
      lines.append(QString::fromStdString(line));
    }
    source_->setPlainText(lines.join('\n'));
    QTextEdit::ExtraSelection mark{
        QTextCursor(source_->document()->findBlockByNumber(static_cast<int>(details.marked_line)))};
    mark.format.setBackground(to_qt(workspace_.theme().accent.with_alpha(0.2)));
    mark.format.setProperty(QTextFormat::FullWidthSelection, true);
    source_->setExtraSelections({mark});
    source_->setTextCursor(mark.cursor);
    source_->centerCursor();
  }

  Subject subject_;
  std::string invitation_;
  QLabel* title_;
  Table* details_;
  QPlainTextEdit* source_;
};

}  // namespace

Panel* make_selection_panel(Workspace& workspace) {
  const auto subject = [](const scene::View& view) {
    return scene::is_something(view.selected) ? std::optional(query::Describe{view.selected})
                                              : std::nullopt;
  };
  return new DetailsPanel("Selection", workspace, subject, "Click anything in the timeline.",
                          &Workspace::selection_changed);
}

Panel* make_why_panel(Workspace& workspace) {
  const auto subject = [](const scene::View& view) {
    return view.chain ? std::optional(query::Describe{view.chain->waits}) : std::nullopt;
  };
  return new DetailsPanel("Why", workspace, subject, "Click a call that waits, and press Y.",
                          &Workspace::chain_changed);
}

}  // namespace landfall::viewer
