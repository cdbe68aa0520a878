// Says that a job was still running when it was read, and follows it until it ends.
#pragma once

#include <QTimer>
#include <QWidget>

#include "viewer/core/workspace.hpp"

class QLabel;
class QToolButton;

namespace landfall::viewer {

/// It is hidden for a trace whose job had ended before it was opened.
class JobBar : public QWidget {
 public:
  explicit JobBar(Workspace& workspace);

  /// While it follows, it reads the running jobs again and again, and shows the active one's end.
  /// A pan or a selection stops that. Before a trace is open, it holds for the first one.
  void set_following(bool follows);
  bool is_following() const;

 private:
  bool has_live_job() const;
  void follow_documents();
  void start_or_stop();
  void read_again();
  void show_end();
  void watch_view();
  void update_text();

  Workspace& workspace_;
  QLabel* text_;
  QToolButton* follow_;
  std::string live_trace_;  ///< The last trace that was seen while its job ran.
  std::weak_ptr<const Document> described_;
  QString read_at_;  ///< When the active document was read.
  model::Duration length_of_view_{};
  std::optional<model::TimeRange> end_shown_;  ///< Set while the user's moves are watched.
  QTimer pause_;
  std::chrono::milliseconds last_reading_{};
  Job reading_;
};

}  // namespace landfall::viewer
