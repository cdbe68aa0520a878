#include "viewer/panels/page_view.hpp"

#include <QBoxLayout>
#include <QLabel>

#include "viewer/core/convert.hpp"
#include "viewer/panels/controls.hpp"
#include "viewer/panels/flow_layout.hpp"
#include "viewer/panels/panel.hpp"
#include "viewer/panels/table.hpp"

namespace landfall::viewer {
namespace {

/// Longer lines are hard to read, and would leave no room for a table beside them.
constexpr int width_of_prose = 430;

/// A wrapping label prefers a width of its own choice, unless it is in such a box.
class ProseBox : public QWidget {
 public:
  explicit ProseBox(QLabel* label) {
    auto* const box = new QVBoxLayout(this);
    box->setContentsMargins({});
    box->addWidget(label);
  }

  QSize sizeHint() const override { return {width_of_prose, heightForWidth(width_of_prose)}; }
};

QWidget* make_paragraph(const query::Paragraph& paragraph) {
  QLabel* const label = make_label(paragraph);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  if (paragraph.tone == query::Tone::plain) {
    return new ProseBox(label);
  }
  QSizePolicy policy = label->sizePolicy();
  policy.setHorizontalPolicy(QSizePolicy::Expanding);
  label->setSizePolicy(policy);
  return label;
}

}  // namespace

PageView::PageView(Workspace& workspace) : workspace_(workspace) {
  auto* const page = new QWidget;
  blocks_ = new FlowLayout(page, {24, 6});
  blocks_->setContentsMargins(10, 6, 10, 6);
  auto* const box = new QVBoxLayout(this);
  box->setContentsMargins({});
  box->addWidget(make_page(page));
}

void PageView::show_page(query::Page page, std::size_t run) {
  empty_layout(*blocks_);
  auto* const caveats = new FoldedText("caveat", "warning");
  blocks_->addWidget(caveats);
  caveats->set_texts(page.caveats);
  for (auto& block : page.blocks) {
    if (auto* const table = std::get_if<query::TableContents>(&block)) {
      add_table(std::move(*table), run);
    } else {
      blocks_->addWidget(make_paragraph(std::get<query::Paragraph>(block)));
    }
  }
}

void PageView::add_table(query::TableContents contents, std::size_t run) {
  if (contents.rows.empty()) {
    return;
  }
  const auto go = [this, run](const query::TableRow& row) {
    if (scene::is_something(row.leads_to)) {
      workspace_.activate(run);
      workspace_.go_to(row.leads_to);
    }
  };
  auto* const table = new Table(shown(contents.header.front()), Table::Sorting::fixed, go);
  table->show_all_rows();
  blocks_->addWidget(table);
  table->set_contents(std::move(contents));
}

}  // namespace landfall::viewer
