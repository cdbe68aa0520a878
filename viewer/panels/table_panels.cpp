// The scope's calls, messages and pairs of ranks.
#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QToolButton>

#include "viewer/core/convert.hpp"
#include "viewer/panels/controls.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/panels/table.hpp"

namespace landfall::viewer {
namespace {

template <class Base>
class TablePanel : public Base {
 public:
  TablePanel(const QString& title, const QString& table_name, Workspace& workspace)
      : Base(title, workspace),
        table_(new Table(table_name, Table::Sorting::by_header,
                         [this](const query::TableRow& row) { follow(row); })) {
    auto* const box = new QVBoxLayout(this);
    box->setContentsMargins({});
    box->setSpacing(0);
    box->addWidget(table_);
    box->addWidget(note_);
    note_->setContentsMargins(8, 2, 8, 2);
    QObject::connect(&workspace, &Workspace::documents_changed, this, [this] { fill({}); });
    this->refresh_on(workspace, &Workspace::scope_rested);
  }

 protected:
  virtual void follow(const query::TableRow& row) { this->workspace_.go_to(row.leads_to); }

  void list(const auto& request) {
    this->ask(request, [this](query::TableContents& contents) { fill(std::move(contents)); });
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

class CallsPanel : public TablePanel<Panel> {
 public:
  explicit CallsPanel(Workspace& workspace) : TablePanel("Calls", "calls", workspace) {}

 private:
  void refresh() override { list(query::ListCalls{workspace_.scope()}); }
};

class MessagesPanel : public TablePanel<MessageList> {
 public:
  explicit MessagesPanel(Workspace& workspace) : TablePanel("List", "messages", workspace) {
    table_->sortByColumn(query::ListMessages::column_of_sending, Qt::AscendingOrder);
    refresh_on(*table_->horizontalHeader(), &QHeaderView::sortIndicatorChanged);
    add_control(all_);
    all_->hide();
    connect(all_, &QToolButton::clicked, this, [this] { list_only({}); });
    on_another_trace([this] { list_only({}); });
  }

  void list_only(const scene::MessageSet& messages) override {
    among_ = messages;
    all_->setHidden(messages.caption.empty());
    outdate();
  }

 private:
  void refresh() override {
    const QHeaderView& header = *table_->horizontalHeader();
    list(query::ListMessages{workspace_.scope(), header.sortIndicatorSection(),
                             header.sortIndicatorOrder() == Qt::AscendingOrder, among_});
  }

  scene::MessageSet among_;
  QToolButton* all_ = make_button("Show all messages");
};

class PairsPanel : public TablePanel<Panel> {
 public:
  PairsPanel(Workspace& workspace, MessageLister list_messages)
      : TablePanel("Pairs", "pairs", workspace), list_messages_(std::move(list_messages)) {}

 private:
  void refresh() override {
    list(query::ListPairs{workspace_.scope(), traffic_->chosen<query::TrafficKind>()});
  }

  /// The first two cells are the sender and the receiver.
  void follow(const query::TableRow& row) override {
    if (traffic_->chosen<query::TrafficKind>() != query::TrafficKind::messages ||
        row.cells.size() < 2) {
      return workspace_.go_to(row.leads_to);
    }
    const auto rank_in = [](const query::Cell& cell) {
      return model::Rank(QString::fromStdString(cell.text).toUInt());
    };
    list_messages_({.senders = {rank_in(row.cells[0])},
                    .receivers = {rank_in(row.cells[1])},
                    .caption = "rank " + row.cells[0].text + " → rank " + row.cells[1].text});
  }

  MessageLister list_messages_;
  ButtonRow* traffic_ = add_choice("kind of traffic", names_of_traffic());
};

}  // namespace

Panel* make_calls_panel(Workspace& workspace) {
  return new CallsPanel(workspace);
}

Panel* make_pairs_panel(Workspace& workspace, const MessageLister& list) {
  return new PairsPanel(workspace, list);
}

MessageList* make_messages_panel(Workspace& workspace) {
  return new MessagesPanel(workspace);
}

}  // namespace landfall::viewer
