// The source around a frame's line, or a sentence that says why it cannot be shown.
#pragma once

#include <QWidget>

#include "viewer/core/workspace.hpp"

class QLabel;
class QPlainTextEdit;
class QToolButton;

namespace landfall::viewer {

/// It is hidden until it is given frames, and again when the documents change.
class SourceView : public QWidget {
 public:
  /// `owner` is the name of its panel.
  SourceView(const QString& owner, Workspace& workspace);

  /// Shows the last, with buttons for the others. They are in the order from the outside in.
  void show_frames(std::size_t run, std::vector<model::SiteId> frames);
  void dismiss();
  /// Gives it a button that dismisses it.
  void offer_to_close();

 private:
  void read(std::size_t frame);
  void show_text(const query::SourceText& text);
  void mark_line();

  Workspace& workspace_;
  std::size_t run_ = 0;
  std::vector<model::SiteId> frames_;
  std::size_t frame_ = 0;
  int marked_line_ = 0;
  QLabel* title_;
  QToolButton* outward_;
  QToolButton* inward_;
  QToolButton* close_;
  QLabel* note_;
  QPlainTextEdit* lines_;
  Job reading_{workspace_.as_notice()};
};

}  // namespace landfall::viewer
