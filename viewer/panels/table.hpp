// A sortable table of plain text that fits its width: titles take two lines, and text wraps.
#pragma once

#include <QTableView>
#include <functional>

#include "query/table.hpp"

namespace landfall::viewer {

class Table : public QTableView {
 public:
  enum class Sorting : std::uint8_t { fixed, by_header };
  using OnRow = std::function<void(const query::TableRow&)>;

  /// `on_row` is called for a row that is clicked, or chosen with Enter.
  Table(const QString& name, Sorting sorting, OnRow on_row);

  /// A column that is empty in all rows is left out.
  void set_contents(query::TableContents contents);
  /// Makes it ask for the size of all its rows, for a page that scrolls as a whole.
  void show_all_rows();

  QSize sizeHint() const override;
  QSize minimumSizeHint() const override;
  int heightForWidth(int width) const override;

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  class Model;

  /// In pixels.
  struct Column {
    int cells = 0;  ///< Zero if all are empty.
    int title = 0;
    int broken_title = 0;
    bool is_text = true;
  };

  struct Widths {
    std::vector<int> columns;
    bool breaks_titles = false;
  };

  void measure();
  Widths widths_within(int room) const;
  int height_of_row(int row, const Widths& widths) const;
  int height_of_header(const Widths& widths) const;
  void fit();

  Model* model_;
  std::vector<Column> columns_;
  bool shows_all_rows_ = false;
};

/// On two lines of about equal length, if it has a space.
QString broken_in_two(QString title);

}  // namespace landfall::viewer
