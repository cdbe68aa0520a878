// The scope's calls and messages. A row leads to its longest call, or to its receive.
#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>

#include "viewer/core/convert.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/panels/table.hpp"

namespace landfall::viewer {
namespace {

class TablePanel : public Panel {
 public:
  TablePanel(const QString& title, Workspace& workspace)
      : Panel(title, workspace),
        table_(new Table(title.toLower(), Table::Sorting::by_header,
                         [this](const scene::Item& item) { workspace_.go_to(item); })) {
    auto* const box = new QVBoxLayout(this);
    box->setContentsMargins({});
    box->setSpacing(0);
    box->addWidget(table_);
    box->addWidget(note_);
    note_->setContentsMargins(8, 2, 8, 2);
    connect(&workspace, &Workspace::documents_changed, this, [this] { fill({}); });
    refresh_on(workspace, &Workspace::scope_rested);
  }

 protected:
  void list(const auto& request) {
    ask(request, [this](query::TableContents& contents) { fill(std::move(contents)); });
  }

  Table* table_;

 private:
  void fill(query::TableContents contents) {
    note_->setText(shown(contents.note));
    note_->setHidden(contents.note.empty());
    table_->set_contents(std::move(contents));
  }

  QLabel* note_ = make_label({}, "faint");
};

class CallsPanel : public TablePanel {
 public:
  explicit CallsPanel(Workspace& workspace) : TablePanel("Calls", workspace) {}

 private:
  void refresh() override { list(query::ListCalls{workspace_.scope()}); }
};

class MessagesPanel : public TablePanel {
 public:
  explicit MessagesPanel(Workspace& workspace) : TablePanel("Messages", workspace) {
    table_->sortByColumn(query::ListMessages::column_of_sending, Qt::AscendingOrder);
    refresh_on(*table_->horizontalHeader(), &QHeaderView::sortIndicatorChanged);
  }

 private:
  void refresh() override {
    const QHeaderView& header = *table_->horizontalHeader();
    list(query::ListMessages{workspace_.scope(), header.sortIndicatorSection(),
                             header.sortIndicatorOrder() == Qt::AscendingOrder});
  }
};

}  // namespace

Panel* make_calls_panel(Workspace& workspace) {
  return new CallsPanel(workspace);
}

Panel* make_messages_panel(Workspace& workspace) {
  return new MessagesPanel(workspace);
}

}  // namespace landfall::viewer
