// Every command, with its key. The menus and the list that `?` shows are both made from these.
#include <QApplication>
#include <QDockWidget>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>

#include "scene/steps.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/panels/chart.hpp"
#include "viewer/timeline/timeline_widget.hpp"
#include "viewer/window/job_bar.hpp"
#include "viewer/window/main_window.hpp"
#include "viewer/window/search_bar.hpp"
#include "viewer/window/welcome.hpp"

namespace landfall::viewer {

using scene::Direction;
using scene::View;

namespace {

constexpr double zoom_per_key = 0.7;
constexpr double pan_per_key = 0.15;

QList<QKeySequence> keys(std::initializer_list<const char*> names) {
  QList<QKeySequence> sequences;
  for (const char* const name : names) {
    sequences.append(QKeySequence(name));
  }
  return sequences;
}

}  // namespace

QAction* MainWindow::add_command(QMenu& menu, const QString& text, const QList<QKeySequence>& keys,
                                 const std::function<void()>& command, bool always) {
  QAction* const action = menu.addAction(text);
  action->setShortcuts(keys);
  action->setEnabled(always);
  connect(action, &QAction::triggered, this, command);
  connect(&workspace_, &Workspace::documents_changed, action,
          [action] { action->setEnabled(true); });
  return action;
}

void MainWindow::add_switch(QMenu& menu, const QString& text, const QKeySequence& key,
                            const std::function<bool(const View&)>& is_on,
                            const std::function<void(View&, bool)>& set) {
  QAction* const action = add_command(menu, text, {key}, [this, is_on, set] {
    const bool on = !is_on(workspace_.view());
    workspace_.change_views([&](View& view) { set(view, on); });
  });
  action->setCheckable(true);
  connect(&workspace_, &Workspace::view_changed, action,
          [this, action, is_on] { action->setChecked(is_on(workspace_.view())); });
}

void MainWindow::build_file_menu() {
  using Place = Files::Place;
  QMenu& menu = *menuBar()->addMenu("&File");
  add_command(
      menu, "&Open a trace's folder…", keys({"Ctrl+O"}),
      [this] { files_.ask_to_open(QFileDialog::Directory, Place::alone); }, true);
  add_command(
      menu, "Open an OTF2 &file…", keys({"Ctrl+Shift+O"}),
      [this] { files_.ask_to_open(QFileDialog::ExistingFile, Place::alone); }, true);
  add_command(
      menu, "Open a trace on another &host…", keys({"Ctrl+L"}),
      [this] { files_.ask_for_host(Place::alone); }, true);
  QMenu* const recent = menu.addMenu("Open a re&cent trace");
  connect(&menu, &QMenu::aboutToShow, this, [this, recent] {
    recent->clear();
    for (const QString& path : Files::recent()) {
      recent->addAction(shown(path.toStdString()).replace('&', "&&"), this,
                        [this, path] { files_.open_named(path); });
    }
    recent->setDisabled(recent->isEmpty());
  });
  add_command(menu, "Co&mpare with a trace's folder…", keys({"Ctrl+M"}),
              [this] { files_.ask_to_open(QFileDialog::Directory, Place::under_the_first); });
  add_command(menu, "Compare with an OTF&2 file…", keys({"Ctrl+Shift+M"}),
              [this] { files_.ask_to_open(QFileDialog::ExistingFile, Place::under_the_first); });
  add_command(menu, "Compare with a trace on a&nother host…", keys({"Ctrl+Shift+L"}),
              [this] { files_.ask_for_host(Place::under_the_first); });
  add_command(menu, "&Reload", keys({"F5", "Ctrl+R"}), [this] { files_.reload(); });
  add_command(menu, "Fo&llow a running job, or stop", keys({"End"}), [this] {
    const bool was_following = job_bar_->is_following();
    job_bar_->set_following(!was_following);
    if (!was_following && !job_bar_->is_following()) {
      Q_EMIT workspace_.noticed("This job is not running.");
    }
  });
  menu.addSeparator();
  add_command(menu, "&Save the timeline…", keys({"Ctrl+S"}), [this] { save_picture(); });
  add_command(menu, "S&ave the chart…", keys({"Ctrl+Shift+S"}), [this] { save_chart(); });
  add_command(menu, "&Export the JSON summary…", keys({"Ctrl+E"}),
              [this] { files_.ask_to_export_summary(); });
  menu.addSeparator();
  add_command(
      menu, "&Quit", keys({"Ctrl+Q"}), [this] { close(); }, true);
}

void MainWindow::build_view_menu() {
  QMenu& menu = *menuBar()->addMenu("&View");
  add_command(menu, "Zoom in", keys({"W", "+"}), [this] { zoom_at_pointer(zoom_per_key); });
  add_command(menu, "Zoom out", keys({"S", "-"}), [this] { zoom_at_pointer(1 / zoom_per_key); });
  add_command(menu, "Pan left", keys({"A"}), [this] { workspace_.pan(-pan_per_key); });
  add_command(menu, "Pan right", keys({"D"}), [this] { workspace_.pan(pan_per_key); });
  add_command(menu, "Fit the selection", keys({"F"}), [this] { workspace_.fit(); });
  add_command(menu, "Show all", keys({"Home"}), [this] { workspace_.show_all(); });
  add_command(menu, "Undo zoom", keys({"Ctrl+Z", "Backspace"}), [this] { workspace_.undo_zoom(); });
  add_command(menu, "Redo zoom", keys({"Ctrl+Shift+Z", "Ctrl+Y"}),
              [this] { workspace_.redo_zoom(); });
  menu.addSeparator();
  add_command(menu, "Open or close all ranks", keys({"E"}),
              [this] { workspace_.open_all_rows(workspace_.view().opened.empty()); });
  add_switch(menu, "Fit all ranks on the screen", {"V"}, &View::fit_rows,
             [](View& view, bool on) { view.fit_rows = on; });
  add_switch(menu, "Message arrows", {"M"}, &View::arrows,
             [](View& view, bool on) { view.arrows = on; });
  add_switch(
      menu, "Arrows end where reported", {"R"},
      [](const View& view) { return view.arrow_end == scene::ArrowEnd::reported; },
      [](View& view, bool on) {
        view.arrow_end = on ? scene::ArrowEnd::reported : scene::ArrowEnd::completed;
      });
  add_switch(menu, "Critical path", {"C"}, &View::critical_path,
             [](View& view, bool on) { view.critical_path = on; });
  add_command(menu, "Link two runs another way", keys({"K"}), [this] {
    using Link = Workspace::Link;
    workspace_.set_link(workspace_.link() == Link::by_time ? Link::none
                        : workspace_.link() == Link::none && workspace_.can_link_by_step()
                            ? Link::by_step
                            : Link::by_time);
  });
  menu.addSeparator();
  const auto is_dark = [this] { return &workspace_.theme() == &scene::dark_theme(); };
  const auto switch_theme = [this, is_dark] {
    workspace_.set_theme(is_dark() ? scene::light_theme() : scene::dark_theme());
    QSettings().setValue("dark", is_dark());
  };
  QAction* const dark = add_command(menu, "Dark theme", keys({"T"}), switch_theme, true);
  dark->setCheckable(true);
  dark->setChecked(is_dark());
}

void MainWindow::build_go_menu() {
  QMenu& menu = *menuBar()->addMenu("&Go");
  using query::command::FollowMessage;
  using query::command::GoToNeighbour;
  const auto along = [this](const query::Command& command) {
    return [this, command] { workspace_.navigate(command); };
  };
  add_command(menu, "Next finding", keys({"N"}), [this] { workspace_.step_through_findings(1); });
  add_command(menu, "Previous finding", keys({"P"}),
              [this] { workspace_.step_through_findings(-1); });
  add_command(menu, "Its next instance", keys({"I"}),
              [this] { workspace_.step_through_instances(1); });
  add_command(menu, "Its previous instance", keys({"Shift+I"}),
              [this] { workspace_.step_through_instances(-1); });
  menu.addSeparator();
  add_step_commands(menu);
  menu.addSeparator();
  add_command(menu, "Why does it wait?", keys({"Y"}), [this] { workspace_.explain_wait(); });
  add_command(menu, "Follow the message on", keys({"]"}), along(FollowMessage{Direction::forward}));
  add_command(menu, "Follow the message back", keys({"["}),
              along(FollowMessage{Direction::backward}));
  add_command(menu, "Next call", keys({"."}), along(GoToNeighbour{Direction::forward}));
  add_command(menu, "Previous call", keys({","}), along(GoToNeighbour{Direction::backward}));
  menu.addSeparator();
  add_command(menu, "Search, or go to a step or a time", keys({"/", "Ctrl+F", "G"}),
              [this] { search_->begin(); });
  add_command(menu, "Next match", keys({"F3"}), [this] { search_->find_next(Direction::forward); });
  add_command(menu, "Previous match", keys({"Shift+F3"}),
              [this] { search_->find_next(Direction::backward); });
  add_command(menu, "Clear the selection", keys({"Esc"}), [this] {
    if (search_->isHidden()) {
      workspace_.clear();
    }
    search_->hide();
    timeline(workspace_.active()).setFocus();
  });
}

void MainWindow::add_step_commands(QMenu& menu) {
  const auto add = [&](const QString& text, const QList<QKeySequence>& shortcuts,
                       const std::function<std::size_t(const scene::StepList&)>& choose) {
    add_command(menu, text, shortcuts, [this, choose] { workspace_.go_to_step(choose); });
  };
  const auto beside = [this](Direction direction) {
    return [this, direction](const scene::StepList& steps) {
      return scene::step_beside(steps, workspace_.view(), direction);
    };
  };
  add("Next step", keys({">"}), beside(Direction::forward));
  add("Previous step", keys({"<"}), beside(Direction::backward));
  add("The slowest step", keys({"L"}), scene::slowest_step);
  add("A typical step", keys({"O"}), scene::typical_step);
}

void MainWindow::build_panels_menu() {
  QMenu& menu = *menuBar()->addMenu("&Panels");
  QDockWidget& findings = docks_.findings();
  add_command(menu, "Show or hide the findings", keys({"F9"}),
              [&findings] { findings.setVisible(findings.isHidden()); });
  add_command(menu, "Show or hide the panels", keys({"F10"}), [this] { docks_.toggle_panels(); });
  add_command(menu, "Enlarge the panels, or undo that", keys({"Z"}),
              [this] { docks_.toggle_size(); });
  add_command(menu, "Reset the layout", {}, [this] { docks_.reset(); });
  menu.addSeparator();
  for (const QDockWidget* const dock : docks_.panels()) {
    menu.addAction(dock->toggleViewAction());
  }
  menu.setEnabled(false);
  connect(&workspace_, &Workspace::documents_changed, &menu, [&menu] { menu.setEnabled(true); });
}

void MainWindow::build_help_menu() {
  QMenu& menu = *menuBar()->addMenu("&Help");
  add_command(
      menu, "Keys and mouse", keys({"?", "F1"}), [this] { show_keys(*menuBar()); }, true);
  const auto about = [this] {
    QMessageBox::about(this, "Landfall",
                       "Landfall " + QApplication::applicationVersion() +
                           "\nShows where MPI messages really complete.");
  };
  add_command(menu, "About", {}, about, true);
}

void MainWindow::zoom_at_pointer(double factor) {
  for (std::size_t run = 0; run < workspace_.runs(); ++run) {
    if (const std::optional<model::Time> pointed = timeline(run).pointed_time()) {
      workspace_.activate(run);
      workspace_.zoom(factor, *pointed);
      return;
    }
  }
  const model::TimeRange visible = workspace_.view().time;
  workspace_.zoom(factor, visible.middle());
}

void MainWindow::save_picture() {
  std::vector<Drawing> parts;
  for (std::size_t run = 0; run < workspace_.runs(); ++run) {
    parts.push_back(timeline(run).snapshot());
  }
  files_.ask_to_save_picture(
      [parts, background = workspace_.theme().background](const model::Progress& progress) {
        scene::Scene picture{{}, background};
        for (const Drawing& part : parts) {
          picture.append_below(part(progress));
        }
        return picture;
      },
      "Save the timeline");
}

void MainWindow::save_chart() {
  for (const QDockWidget* const dock : docks_.panels()) {
    for (Chart* const chart : dock->findChildren<Chart*>()) {
      if (chart->isVisible()) {
        return chart->ask_to_save();
      }
    }
  }
  Q_EMIT workspace_.noticed("No panel shows a chart.");
}

}  // namespace landfall::viewer
