// A sortable table of plain text, whose rows lead to the timeline.
#pragma once

#include <QTableView>
#include <functional>

#include "query/table.hpp"

namespace landfall::viewer {

class Table : public QTableView {
 public:
  enum class Sorting : std::uint8_t { fixed, by_header };

  /// `go` is called with the item of a row that is clicked, or chosen with Enter.
  Table(const QString& name, Sorting sorting, std::function<void(const scene::Item&)> go);

  void set_contents(query::TableContents contents);
  /// Makes it as tall as its rows, for a page that scrolls as a whole.
  void show_all_rows();

 private:
  class Model;

  Model* model_;
};

}  // namespace landfall::viewer
