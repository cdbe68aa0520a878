#include "viewer/panels/table.hpp"

#include <QHeaderView>
#include <QPainter>
#include <QResizeEvent>
#include <QStyledItemDelegate>
#include <QTextLayout>
#include <numeric>

#include "viewer/core/convert.hpp"
#include "viewer/panels/controls.hpp"

namespace landfall::viewer {

using query::Cell;
using query::TableContents;
using query::TableRow;

namespace {

/// Measuring more rows would cause a noticeable delay. In a longer table, text is elided and does
/// not wrap.
constexpr int most_rows_measured = 500;
constexpr int cell_margin = 7;
constexpr int row_padding = 6;
/// Rather than make a column of text narrower than this, the table scrolls sideways.
constexpr int narrowest_text_column = 80;

QTextOption wrapping(Qt::Alignment alignment = {}) {
  QTextOption option(alignment);
  option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
  return option;
}

int count_wrapped_lines(const QString& text, const QFont& font, int width) {
  QTextLayout layout(text, font);
  layout.setTextOption(wrapping());
  layout.beginLayout();
  for (QTextLine line = layout.createLine(); line.isValid(); line = layout.createLine()) {
    line.setLineWidth(width);
  }
  layout.endLayout();
  return layout.lineCount();
}

/// Qt's own delegate breaks lines only at spaces, which function names and paths do not have.
class WrappingDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override {
    QStyleOptionViewItem cell = option;
    initStyleOption(&cell, index);
    QString text = std::exchange(cell.text, {});
    cell.widget->style()->drawControl(QStyle::CE_ItemViewItem, &cell, painter, cell.widget);
    const QRect room = cell.rect.adjusted(cell_margin, row_padding / 2, -cell_margin, 0);
    if (index.model()->rowCount() > most_rows_measured) {
      text = cell.fontMetrics.elidedText(text, Qt::ElideMiddle, room.width());
    }
    painter->setFont(cell.font);
    painter->setPen(cell.palette.text().color());
    painter->drawText(room, text, wrapping(cell.displayAlignment & Qt::AlignHorizontal_Mask));
  }
};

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
    if (role == Qt::ToolTipRole && rowCount({}) > most_rows_measured) {
      return plain_tip(shown(cell.text));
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
    if (role != Qt::DisplayRole) {
      return {};
    }
    const QString title = shown(contents_.header[static_cast<std::size_t>(section)]);
    return (breaks_titles_ ? broken_in_two(title) : title) + mark;
  }

  void break_titles(bool breaks) {
    if (std::exchange(breaks_titles_, breaks) != breaks && columnCount({}) > 0) {
      Q_EMIT headerDataChanged(Qt::Horizontal, 0, columnCount({}) - 1);
    }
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
  bool breaks_titles_ = false;
  int column_ = -1;
  Qt::SortOrder order_ = Qt::AscendingOrder;
};

Table::Table(const QString& name, Sorting sorting, OnRow on_row) : model_(new Model(this)) {
  setObjectName(name);
  QTableView::setModel(model_);
  setItemDelegate(new WrappingDelegate(this));
  setFrameShape(NoFrame);
  setShowGrid(false);
  setTabKeyNavigation(false);
  setSelectionBehavior(SelectRows);
  setSelectionMode(SingleSelection);
  setHorizontalScrollMode(ScrollPerPixel);
  setVerticalScrollMode(ScrollPerPixel);
  verticalHeader()->hide();
  verticalHeader()->setMinimumSectionSize(1);
  verticalHeader()->setDefaultSectionSize(fontMetrics().height() + row_padding);
  horizontalHeader()->setHighlightSections(false);
  horizontalHeader()->setMinimumSectionSize(1);
  horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
  setSortingEnabled(sorting == Sorting::by_header);
  horizontalHeader()->setSortIndicatorShown(false);
  connect(model_, &Model::modelReset, this, &Table::measure);

  const auto follow = [this, on_row = std::move(on_row)](const QModelIndex& index) {
    // A copy, as going there may refill this table.
    const TableRow row = model_->row(index.row());
    on_row(row);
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
  QSizePolicy policy(QSizePolicy::Preferred, QSizePolicy::Preferred);
  policy.setHeightForWidth(true);
  setSizePolicy(policy);
  shows_all_rows_ = true;
}

void Table::measure() {
  ensurePolished();
  const QFontMetrics metrics = fontMetrics();
  columns_.assign(static_cast<std::size_t>(model_->columnCount({})), {});
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    Column& column = columns_[at];
    std::size_t longest = 0;
    for (int row = 0; row < model_->rowCount({}); ++row) {
      const Cell& cell = model_->row(row).cells[at];
      column.is_text = column.is_text && (!cell.number || cell.is_text);
      if (!cell.text.empty() && (row < most_rows_measured || cell.text.size() > longest)) {
        column.cells = std::max(column.cells,
                                metrics.horizontalAdvance(shown(cell.text)) + 2 * cell_margin + 2);
        longest = std::max(longest, cell.text.size());
      }
    }
  }
  for (const auto width : {&Column::broken_title, &Column::title}) {
    model_->break_titles(width == &Column::broken_title);
    for (std::size_t at = 0; at < columns_.size() && !horizontalHeader()->isHidden(); ++at) {
      setColumnHidden(static_cast<int>(at), false);
      columns_[at].*width = horizontalHeader()->sectionSizeHint(static_cast<int>(at));
    }
  }
  fit();
  updateGeometry();
}

Table::Widths Table::widths_within(int room) const {
  const auto widths_for = [this](int Column::*title, int widest_text) {
    Widths widths{.breaks_titles = title == &Column::broken_title};
    for (const Column& column : columns_) {
      const int cells = column.is_text ? std::min(column.cells, widest_text) : column.cells;
      const bool is_empty = cells == 0 && model_->rowCount({}) > 0;
      widths.columns.push_back(is_empty ? 0 : std::max(cells, column.*title));
    }
    return widths;
  };
  const auto fits = [room](const Widths& widths) {
    return std::reduce(widths.columns.begin(), widths.columns.end()) <= room;
  };
  if (Widths whole = widths_for(&Column::title, QWIDGETSIZE_MAX); fits(whole)) {
    return whole;
  }
  int widest_text = std::max(room, narrowest_text_column);
  while (widest_text > narrowest_text_column &&
         !fits(widths_for(&Column::broken_title, widest_text))) {
    --widest_text;
  }
  Widths unbroken = widths_for(&Column::title, widest_text);
  return fits(unbroken) ? unbroken : widths_for(&Column::broken_title, widest_text);
}

int Table::height_of_row(int row, const Widths& widths) const {
  int lines = 1;
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    if (columns_[at].cells > widths.columns[at] && model_->rowCount({}) <= most_rows_measured) {
      lines = std::max(lines, count_wrapped_lines(shown(model_->row(row).cells[at].text), font(),
                                                  widths.columns[at] - 2 * cell_margin));
    }
  }
  return lines * fontMetrics().height() + row_padding;
}

int Table::height_of_header(const Widths& widths) const {
  constexpr int padding = 9;
  return (widths.breaks_titles ? 2 : 1) * fontMetrics().height() + padding;
}

void Table::fit() {
  const Widths widths = widths_within(viewport()->width());
  model_->break_titles(widths.breaks_titles);
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    setColumnHidden(static_cast<int>(at), widths.columns[at] == 0);
    setColumnWidth(static_cast<int>(at), widths.columns[at]);
  }
  for (int row = 0; row < std::min(model_->rowCount({}), most_rows_measured); ++row) {
    setRowHeight(row, height_of_row(row, widths));
  }
  horizontalHeader()->setFixedHeight(height_of_header(widths));
  updateGeometries();
}

QSize Table::sizeHint() const {
  if (!shows_all_rows_) {
    return QTableView::sizeHint();
  }
  const std::vector<int> widths = widths_within(QWIDGETSIZE_MAX).columns;
  const int width = std::reduce(widths.begin(), widths.end());
  return {width, heightForWidth(width)};
}

QSize Table::minimumSizeHint() const {
  return shows_all_rows_ ? QSize(0, 0) : QTableView::minimumSizeHint();
}

int Table::heightForWidth(int width) const {
  const Widths widths = widths_within(width);
  int height = height_of_header(widths);
  for (int row = 0; row < model_->rowCount({}); ++row) {
    height += height_of_row(row, widths);
  }
  return height;
}

void Table::resizeEvent(QResizeEvent* event) {
  QTableView::resizeEvent(event);
  if (event->size().width() != event->oldSize().width()) {
    fit();
  }
}

QString broken_in_two(QString title) {
  const qsizetype middle = title.size() / 2;
  qsizetype best = -1;
  for (qsizetype at = 0; at < title.size(); ++at) {
    if (title[at] == ' ' && (best < 0 || std::abs(at - middle) < std::abs(best - middle))) {
      best = at;
    }
  }
  return best < 0 ? title : title.replace(best, 1, '\n');
}

}  // namespace landfall::viewer
