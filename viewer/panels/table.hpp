// A sortable table of plain text, whose rows lead to the timeline.
#pragma once

#include <QTableView>
#include <functional>
#include <optional>
#include <vector>

#include "report/text/report.hpp"
#include "scene/item.hpp"

namespace landfall::viewer {

struct Cell {
  std::string text;
  std::optional<double> number;  ///< Sorts the cell, and sets it flush right.
  bool is_text = false;          ///< It stays flush left, although a number sorts it.
};

Cell cell_of(model::Duration duration);
Cell count_cell(std::uint64_t count);
Cell bytes_cell(std::uint64_t bytes);
Cell rank_cell(model::Rank rank);

struct TableRow {
  std::vector<Cell> cells;
  scene::Item leads_to;
};

struct TableContents {
  std::vector<std::string> header;
  std::vector<TableRow> rows;
};

/// Its cells are text only, so it is not for sorting.
TableContents contents_of(const report::Table& table);

class Table : public QTableView {
 public:
  enum class Sorting : std::uint8_t { fixed, by_header };

  /// `go` is called with the item of a row that is clicked, or chosen with Enter.
  Table(const QString& name, Sorting sorting, std::function<void(const scene::Item&)> go);

  void set_contents(TableContents contents);
  /// Makes it as tall as its rows, for a page that scrolls as a whole.
  void show_all_rows();

 private:
  class Model;

  Model* model_;
};

}  // namespace landfall::viewer
