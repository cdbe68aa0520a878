// A query::Page: its sentences and whole tables scroll together, under a line for its caveats.
#pragma once

#include <QWidget>

#include "viewer/core/workspace.hpp"

namespace landfall::viewer {

class PageView : public QWidget {
 public:
  explicit PageView(Workspace& workspace);

  /// The rows of its tables lead into the timeline of `run`.
  void show_page(query::Page page, std::size_t run = 0);

 private:
  void add_table(query::TableContents contents, std::size_t run);

  Workspace& workspace_;
  QLayout* blocks_ = nullptr;
};

}  // namespace landfall::viewer
