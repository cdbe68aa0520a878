// The details of the selection or of a chain of waits, with the source where its file is at hand.
#include <QBoxLayout>
#include <QFileInfo>
#include <QHeaderView>
#include <QLabel>
#include <QPlainTextEdit>
#include <QTextBlock>

#include "report/text/code_description.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/panels/table.hpp"

namespace landfall::viewer {
namespace {

constexpr int lines_of_context = 40;
/// In pixels. A detail may be a call with three long names of functions.
constexpr int widest_detail = 1200;
/// The path comes from the trace, so it may name anything. No source file is larger than this.
constexpr qint64 largest_source_file = qint64{16} << 20;

struct Excerpt {
  QString text;    ///< With line numbers. Empty if the file or its line is not there.
  int marked = 0;  ///< The call's line within `text`.
};

Excerpt read_excerpt(const model::Site& site) {
  QFile file(to_qt(std::filesystem::path(site.file)));
  if (!QFileInfo(file).isFile() || file.size() > largest_source_file ||
      !file.open(QFile::ReadOnly)) {
    return {};
  }
  const QStringList lines =
      QString::fromUtf8(file.read(largest_source_file)).remove('\r').split('\n');
  const qsizetype line = site.line;
  if (line < 1 || line > lines.size()) {
    return {};
  }
  const qsizetype first = std::max<qsizetype>(1, line - lines_of_context);
  QStringList numbered;
  for (qsizetype number = first; number <= std::min(lines.size(), line + lines_of_context);
       ++number) {
    numbered.append(QString::number(number).rightJustified(5) + "  " + lines[number - 1]);
  }
  return {numbered.join('\n'), static_cast<int>(line - first)};
}

class DetailsPanel : public Panel {
 public:
  using Describe = report::Description (*)(const scene::TraceIndex&, const scene::View&);

  DetailsPanel(const QString& title, Workspace& workspace, Describe describe,
               void (Workspace::*changed)())
      : Panel(title, workspace),
        describe_(describe),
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
    refresh_on(workspace, changed);
    refresh_on(workspace, &Workspace::documents_changed);
    refresh_on(workspace, &Workspace::theme_changed);
  }

 private:
  void refresh() override {
    const report::Description description = describe_(workspace_.index(), workspace_.view());
    title_->setText(shown(description.title));
    TableContents contents{{"", ""}};
    for (const report::Detail& detail : description.details) {
      const char* const link = scene::is_something(detail.leads_to) ? "  ›" : "";
      contents.rows.push_back({{{detail.name}, {detail.value + link}}, detail.leads_to});
    }
    details_->set_contents(std::move(contents));

    source_->hide();
    reading_.cancel();
    if (description.site.valid()) {
      reading_.start(
          [this, site = workspace_.document()->trace.definitions.sites[description.site]](
              const model::Progress& /*progress*/) {
            return [this, excerpt = read_excerpt(site)] { show_source(excerpt); };
          });
    }
  }

  void show_source(const Excerpt& excerpt) {
    source_->setVisible(!excerpt.text.isEmpty());
    layout()->activate();
    source_->setPlainText(excerpt.text);
    QTextEdit::ExtraSelection mark{
        QTextCursor(source_->document()->findBlockByNumber(excerpt.marked))};
    mark.format.setBackground(to_qt(workspace_.theme().accent.with_alpha(0.2)));
    mark.format.setProperty(QTextFormat::FullWidthSelection, true);
    source_->setExtraSelections({mark});
    source_->setTextCursor(mark.cursor);
    source_->centerCursor();
  }

  Describe describe_;
  QLabel* title_;
  Table* details_;
  QPlainTextEdit* source_;
  Job reading_{workspace_.as_notice()};
};

}  // namespace

Panel* make_selection_panel(Workspace& workspace) {
  const auto describe = [](const scene::TraceIndex& index, const scene::View& view) {
    return scene::is_something(view.selected)
               ? report::describe(index, view.selected)
               : report::Description{"Click anything in the timeline."};
  };
  return new DetailsPanel("Selection", workspace, describe, &Workspace::selection_changed);
}

Panel* make_why_panel(Workspace& workspace) {
  const auto describe = [](const scene::TraceIndex& index, const scene::View& view) {
    return view.chain ? report::describe(index, view.chain->waits)
                      : report::Description{"Click a call that waits, and press Y."};
  };
  return new DetailsPanel("Why", workspace, describe, &Workspace::chain_changed);
}

}  // namespace landfall::viewer
