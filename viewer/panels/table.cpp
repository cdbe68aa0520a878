#include "viewer/panels/table.hpp"

#include <QHeaderView>

#include "viewer/core/convert.hpp"

namespace landfall::viewer {

using query::Cell;
using query::TableContents;
using query::TableRow;

namespace {

constexpr int widest_column = 520;
/// Columns are fitted to this many rows, as measuring thousands would be felt.
constexpr int rows_measured = 60;

}  // namespace

class Table::Model : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  const TableRow& row(int number) const { return contents_.rows[static_cast<std::size_t>(number)]; }

  void reset(TableContents contents) {
    beginResetModel();
    contents_ = std::move(contents);
    sort_rows();
    endResetModel();
  }

  int rowCount(const QModelIndex& /*parent*/) const override {
    return static_cast<int>(contents_.rows.size());
  }

  int columnCount(const QModelIndex& /*parent*/) const override {
    return static_cast<int>(contents_.header.size());
  }

  QVariant data(const QModelIndex& index, int role) const override {
    const Cell& cell = row(index.row()).cells.at(static_cast<std::size_t>(index.column()));
    if (role == Qt::TextAlignmentRole) {
      return QVariant::fromValue(Qt::AlignVCenter |
                                 (cell.number && !cell.is_text ? Qt::AlignRight : Qt::AlignLeft));
    }
    return role == Qt::DisplayRole ? shown(cell.text) : QVariant();
  }

  QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
    if (orientation != Qt::Horizontal || section >= columnCount({})) {
      return {};
    }
    if (role == Qt::TextAlignmentRole && !contents_.rows.empty()) {
      return data(index(0, section), role);
    }
    // The style's own indicator would lie on top of a title that is set flush right.
    const char* const mark = section != column_ ? "" : order_ == Qt::AscendingOrder ? " ▴" : " ▾";
    return role == Qt::DisplayRole
               ? shown(contents_.header[static_cast<std::size_t>(section)] + mark)
               : QVariant();
  }

  void sort(int column, Qt::SortOrder order) override {
    column_ = column;
    order_ = order;
    reset(std::move(contents_));
  }

 private:
  void sort_rows() {
    if (column_ < 0 || column_ >= columnCount({})) {
      return;
    }
    const auto key = [this](const TableRow& of) {
      const Cell& cell = of.cells[static_cast<std::size_t>(column_)];
      return std::pair(cell.number, cell.number ? std::string_view() : cell.text);
    };
    std::stable_sort(contents_.rows.begin(), contents_.rows.end(),
                     [&](const TableRow& first, const TableRow& second) {
                       return order_ == Qt::AscendingOrder ? key(first) < key(second)
                                                           : key(second) < key(first);
                     });
  }

  TableContents contents_;
  int column_ = -1;
  Qt::SortOrder order_ = Qt::AscendingOrder;
};

Table::Table(const QString& name, Sorting sorting, std::function<void(const scene::Item&)> go)
    : model_(new Model(this)) {
  setObjectName(name);
  QTableView::setModel(model_);
  setFrameShape(NoFrame);
  setShowGrid(false);
  setWordWrap(false);
  setTabKeyNavigation(false);
  setSelectionBehavior(SelectRows);
  setSelectionMode(SingleSelection);
  setHorizontalScrollMode(ScrollPerPixel);
  verticalHeader()->hide();
  verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 7);
  horizontalHeader()->setHighlightSections(false);
  horizontalHeader()->setMaximumSectionSize(widest_column);
  horizontalHeader()->setResizeContentsPrecision(rows_measured);
  horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
  setSortingEnabled(sorting == Sorting::by_header);
  horizontalHeader()->setSortIndicatorShown(false);
  connect(model_, &Model::modelReset, this, &Table::resizeColumnsToContents);

  const auto follow = [this, go = std::move(go)](const QModelIndex& index) {
    // A copy, as going there may refill this table.
    const scene::Item item = model_->row(index.row()).leads_to;
    go(item);
  };
  connect(this, &QTableView::clicked, this, follow);
  connect(this, &QTableView::activated, this, follow);
}

void Table::set_contents(TableContents contents) {
  model_->reset(std::move(contents));
}

void Table::show_all_rows() {
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setFixedSize(horizontalHeader()->length(),
               horizontalHeader()->sizeHint().height() + verticalHeader()->length());
}

}  // namespace landfall::viewer
