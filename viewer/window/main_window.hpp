// The window: the timelines, the findings beside them and the panels under them.
#pragma once

#include <QMainWindow>
#include <array>

#include "viewer/window/docks.hpp"
#include "viewer/window/files.hpp"

class QStackedWidget;

namespace landfall::viewer {

class JobBar;
class SearchBar;
class TimelineWidget;

class MainWindow : public QMainWindow {
 public:
  MainWindow();
  ~MainWindow() override;

  Workspace& workspace() { return workspace_; }
  Files& files() { return files_; }
  TimelineWidget& timeline(std::size_t run) { return *timelines_.at(run); }
  /// Follows the job that is open, or else the first to be opened, if that is still running.
  void follow_job();

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  void build_centre();
  void build_status_bar();
  void follow_documents();

  // In menus.cpp.
  void build_file_menu();
  void build_view_menu();
  void build_go_menu();
  void add_step_commands(QMenu& menu);
  void build_panels_menu();
  void build_help_menu();
  /// It is enabled while a run is open, unless `always`.
  QAction* add_command(QMenu& menu, const QString& text, const QList<QKeySequence>& keys,
                       const std::function<void()>& command, bool always = false);
  void add_switch(QMenu& menu, const QString& text, const QKeySequence& key,
                  const std::function<bool(const scene::View&)>& is_on,
                  const std::function<void(scene::View&, bool)>& set);
  void zoom_at_pointer(double factor);
  void save_picture();
  void save_chart();

  Workspace workspace_;
  Files files_{workspace_, *this};
  Docks docks_{*this, workspace_};
  std::array<TimelineWidget*, 2> timelines_{};
  SearchBar* search_ = nullptr;
  JobBar* job_bar_ = nullptr;
  QMenu* rows_menu_ = nullptr;
  QStackedWidget* centre_ = nullptr;
};

}  // namespace landfall::viewer
