// The line above the timeline in which `/` searches.
#pragma once

#include <QWidget>

#include "viewer/core/job.hpp"
#include "viewer/core/workspace.hpp"

class QLabel;
class QLineEdit;

namespace landfall::viewer {

class SearchBar : public QWidget {
 public:
  explicit SearchBar(Workspace& workspace);

  /// Shows the bar, with the keyboard in it.
  void begin();
  void find_next(scene::Direction direction);

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  Workspace& workspace_;
  QLineEdit* text_;
  QLabel* result_;
  Job job_;
};

}  // namespace landfall::viewer
