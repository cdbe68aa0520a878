// A real main window, driven as a user would drive it.
#pragma once

#include <QtTest/qtest_widgets.h>
#include <QtTest/qtestkeyboard.h>
#include <QtTest/qtestmouse.h>
#include <gtest/gtest.h>

#include <QTemporaryDir>

#include "query/study.hpp"
#include "scene/layout.hpp"
#include "viewer/timeline/timeline_widget.hpp"
#include "viewer/window/main_window.hpp"

class QTableView;

namespace landfall::viewer {

/// Two rounds, 10 ms apart. In each, four messages from rank 0 complete on rank 1 inside a barrier,
/// 2, 3, 4 and 5 ms into the round. Their sizes are 1, 2, 4 and 8 MB. It all happens `delay` later.
model::Trace barrier_run(model::Duration delay = {});

/// `trace` as if it had been read from `source`, and analysed.
DocumentPtr document_of(model::Trace trace, const Source& source = {"run"});

class WindowTest : public testing::Test {
 protected:
  WindowTest();

  /// A new window, with the settings that the last one left.
  void restart();
  /// Gives the window the keyboard, as after a dialog.
  void activate();
  void open(model::Trace trace);
  /// Writes an OTF2 archive of 10 ms a round into the test's folder.
  QString write_archive(const QString& name, int rounds = 5, const QString& ending = {});
  /// In place of ssh, a script notes its process in "ssh.pid" and runs the far side here.
  void stand_in_for_ssh();

  Workspace& workspace() { return window_->workspace(); }
  const scene::View& view() { return workspace().view(); }
  /// Of the trace that `open` was given, worked out apart from the window.
  const scene::TraceIndex& index() { return oracle_->drawing({}); }
  /// Where the upper timeline must have its parts. It is valid until the view changes.
  scene::Layout layout();
  /// Waits until all replies have come, and the timeline shows the present view. Each of the
  /// gestures below ends with this.
  void settle();
  TimelineWidget& timeline() { return window_->timeline(0); }

  template <class Widget>
  Widget& find(const QString& name = {}) {
    Widget* found = nullptr;
    const auto appears = [&] {
      for (Widget* const widget : window_->findChildren<Widget*>(name)) {
        found = found == nullptr && widget->isVisible() && !is_covered(*widget) ? widget : found;
      }
      return found != nullptr;
    };
    if (!eventually(appears)) {
      throw std::runtime_error("no visible widget is named " + name.toStdString());
    }
    return *found;
  }

  /// The middle of a rank's calls, or of a request's lane, at `time`.
  QPoint on_calls(int rank, model::Time time);
  QPoint on_lane(model::RequestRef request, model::Time time);

  void press(const char* keys);
  void click(QPoint point);
  void drag(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {});
  void hover(QPoint point);
  void wheel(QPoint point, int notches, Qt::KeyboardModifiers modifiers = {});
  /// Triggers the menu's command with this text.
  void command(const QString& text);
  QDockWidget& dock(const QString& title);
  /// Clicks the tab of that title or, for the title of a panel, its dock's tab and its button.
  void click_tab(const QString& title);
  /// The visible one with that name.
  void click_button(const QString& name);
  void click_row(QTableView& table, int row);
  static std::string cell(const QTableView& table, int row, int column);
  /// Whether a visible label holds `text`.
  bool shows(const QString& text);
  static bool eventually(const std::function<bool()>& condition);

  QTemporaryDir folder_;
  std::unique_ptr<MainWindow> window_;

 private:
  /// Qt moves a dock out of the window while another tab covers it.
  static bool is_covered(const QWidget& widget);

  std::unique_ptr<query::Study> oracle_;
  scene::Surface surface_;
};

}  // namespace landfall::viewer
