#include "viewer/window/main_window.hpp"

#include <QBoxLayout>
#include <QComboBox>
#include <QDropEvent>
#include <QLabel>
#include <QMenuBar>
#include <QMimeData>
#include <QProgressBar>
#include <QPushButton>
#include <QScreen>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>
#include <QStandardItemModel>
#include <QStatusBar>
#include <QStyle>

#include "viewer/core/convert.hpp"
#include "viewer/panels/chart.hpp"
#include "viewer/panels/panel.hpp"
#include "viewer/timeline/row_actions.hpp"
#include "viewer/timeline/timeline_widget.hpp"
#include "viewer/window/job_bar.hpp"
#include "viewer/window/search_bar.hpp"
#include "viewer/window/style.hpp"
#include "viewer/window/two_runs.hpp"
#include "viewer/window/welcome.hpp"

namespace landfall::viewer {
namespace {

constexpr QSize first_size(1600, 900);
/// The most that a window manager adds, which could push the status bar off a small screen.
constexpr int title_bar_height = 60;
/// Leaves room for the menus in a small window.
constexpr int widest_headline = 640;
/// The lower of two timelines has the legend of both.
constexpr int height_of_legend = 40;
constexpr int milliseconds_of_notice = 6000;

/// The progress of one job, with a way to stop it. It shows only while the job runs.
QWidget* make_progress(Job& job, const QString& name) {
  auto* const widget = new QWidget;
  auto* const stage = new QLabel;
  auto* const bar = new QProgressBar;
  auto* const cancel = new QPushButton("Cancel");
  stage->setTextFormat(Qt::PlainText);
  bar->setFixedSize(140, 12);
  bar->setTextVisible(false);
  cancel->setObjectName("cancel " + name);
  cancel->setFixedHeight(18);
  auto* const box = new QHBoxLayout(widget);
  box->setContentsMargins({});
  for (QWidget* const part : std::initializer_list<QWidget*>{stage, bar, cancel}) {
    box->addWidget(part);
  }
  QObject::connect(cancel, &QPushButton::clicked, &job, &Job::cancel);
  QObject::connect(&job, &Job::busy_changed, widget, [=](bool busy) {
    stage->setText(name);
    bar->reset();
    widget->setVisible(busy);
  });
  QObject::connect(&job, &Job::progressed, widget, [=](const QString& text, int percent) {
    stage->setText(text);
    bar->setValue(percent);
  });
  widget->hide();
  return widget;
}

/// How two runs are linked. It is hidden while there is only one.
QWidget* make_link_choice(Workspace& workspace) {
  QComboBox* const choice = make_choice("link", {"Linked by step", "Linked by time", "Not linked"});
  choice->hide();
  QObject::connect(choice, &QComboBox::activated, &workspace, [&workspace](int index) {
    workspace.set_link(static_cast<Workspace::Link>(index));
  });
  QObject::connect(&workspace, &Workspace::link_changed, choice, [&workspace, choice] {
    choice->setVisible(workspace.runs() > 1);
    choice->setCurrentIndex(static_cast<int>(workspace.link()));
    static_cast<QStandardItemModel*>(choice->model())
        ->item(static_cast<int>(Workspace::Link::by_step))
        ->setEnabled(workspace.can_link_by_step());
  });
  return choice;
}

/// Shows from the loss of a connection until the runs have been opened again.
QWidget* make_connection_bar(Workspace& workspace, Files& files) {
  auto* const bar = new QWidget;
  QLabel* const cause = make_label({}, "warning");
  auto* const again = new QPushButton("Connect again");
  again->setObjectName("connect again");
  auto* const box = new QHBoxLayout(bar);
  box->setContentsMargins(12, 5, 12, 5);
  box->addWidget(cause, 1);
  box->addWidget(again);
  QObject::connect(again, &QPushButton::clicked, &files, &Files::reload);
  QObject::connect(&workspace, &Workspace::disconnected, bar, [=](const QString& text) {
    cause->setText(text.left(1).toUpper() + text.mid(1));
    bar->show();
  });
  QObject::connect(&workspace, &Workspace::documents_changed, bar, &QWidget::hide);
  bar->hide();
  return bar;
}

QString hint_on_keys(bool has_steps) {
  return QString("W/S zoom · A/D pan · ") + (has_steps ? "< > steps · L slowest step · " : "") +
         "Y why it waits · / search or go to · ? all keys";
}

std::vector<Source> sources_in(const QMimeData& data) {
  std::vector<Source> sources;
  for (const QUrl& url : data.urls()) {
    if (url.isLocalFile() && sources.size() < 2) {
      sources.push_back({to_path(url.toLocalFile()).string()});
    }
  }
  return sources;
}

}  // namespace

MainWindow::MainWindow() {
  setAcceptDrops(true);
  // Qt's own menu would offer the docks before there is a trace to fill them.
  setContextMenuPolicy(Qt::NoContextMenu);
  connect(&workspace_, &Workspace::theme_changed, this,
          [this] { apply_style(workspace_.theme(), *this); });
  const bool dark =
      QSettings().value("dark", palette().window().color().lightness() < 128).toBool();
  workspace_.set_theme(dark ? scene::dark_theme() : scene::light_theme());
  build_centre();
  build_status_bar();
  build_file_menu();
  build_view_menu();
  menuBar()->addMenu(rows_menu_);
  build_go_menu();
  build_panels_menu();
  build_help_menu();

  setWindowTitle("Landfall");
  if (!restoreGeometry(QSettings().value("geometry").toByteArray())) {
    resize(first_size.boundedTo(screen()->availableSize()));
    if (height() + title_bar_height > screen()->availableSize().height()) {
      setWindowState(Qt::WindowMaximized);
    }
  }
  connect(&workspace_, &Workspace::documents_changed, this, &MainWindow::follow_documents);
  for (const Chart* const chart : findChildren<Chart*>()) {
    connect(chart, &Chart::saving_wanted, this,
            [this, chart] { files_.ask_to_save_picture(chart->snapshot(), "Save the chart"); });
  }
}

void MainWindow::follow_job() {
  job_bar_->set_following(true);
}

MainWindow::~MainWindow() {
  // One job may be waiting for the work of another.
  Job::cancel_all();
  // Its widgets refer to the members, so it must go first.
  delete centre_;
}

void MainWindow::build_centre() {
  auto* const splitter = new QSplitter(Qt::Vertical);
  splitter->setChildrenCollapsible(false);
  for (std::size_t run = 0; run < timelines_.size(); ++run) {
    timelines_[run] = new TimelineWidget(workspace_, run, [this] { docks_.raise_selection(); });
    splitter->addWidget(timelines_[run]);
  }
  connect(&workspace_, &Workspace::documents_changed, splitter,
          [this, splitter, runs = std::size_t{0}]() mutable {
            if (std::exchange(runs, workspace_.runs()) < workspace_.runs()) {
              const int half = splitter->height() / 2;
              splitter->setSizes({half - height_of_legend / 2, half + height_of_legend / 2});
            }
          });
  search_ = new SearchBar(workspace_);
  auto* const page = new QWidget;
  auto* const box = new QVBoxLayout(page);
  box->setContentsMargins({});
  box->setSpacing(0);
  box->addWidget(make_connection_bar(workspace_, files_));
  job_bar_ = new JobBar(workspace_);
  box->addWidget(job_bar_);
  box->addWidget(search_);
  rows_menu_ = new QMenu("&Rows", this);
  box->addWidget(make_row_controls(workspace_, *rows_menu_));
  box->addWidget(splitter, 1);
  centre_ = new QStackedWidget;
  centre_->addWidget(make_welcome(files_));
  centre_->addWidget(page);
  setCentralWidget(centre_);
}

void MainWindow::build_status_bar() {
  QLabel* const hint = make_label(hint_on_keys(false), "faint");
  connect(&workspace_, &Workspace::documents_changed, hint,
          [this, hint] { hint->setText(hint_on_keys(!workspace_.outline().step_ranges.empty())); });
  hint->setWordWrap(false);
  hint->setContentsMargins(10, 2, 10, 2);
  statusBar()->setSizeGripEnabled(false);
  statusBar()->addWidget(hint, 1);
  statusBar()->addPermanentWidget(make_link_choice(workspace_));
  connect(&workspace_, &Workspace::noticed, this,
          [this](const QString& text) { statusBar()->showMessage(text, milliseconds_of_notice); });
  statusBar()->addPermanentWidget(make_progress(files_.loading(), "Opening"));
  statusBar()->addPermanentWidget(make_progress(files_.analysing(), "Analysing"));
  statusBar()->addPermanentWidget(make_progress(files_.saving(), "Saving"));
  statusBar()->addPermanentWidget(make_progress(workspace_.explaining(), "Following the wait"));

  QLabel* const headline = make_label({}, "faint");
  headline->setObjectName("headline");
  headline->setWordWrap(false);
  headline->setContentsMargins(0, 4, 10, 0);
  menuBar()->setCornerWidget(headline);
  connect(&workspace_, &Workspace::documents_changed, headline, [this, headline] {
    const bool has_two = workspace_.runs() > 1 && workspace_.is_analysed();
    const QString text = shown(has_two ? verdict_on_lengths(workspace_.document(0)->outline,
                                                            workspace_.document(1)->outline)
                                       : workspace_.outline().headline);
    headline->setProperty("role", has_two ? "title" : "faint");
    style()->unpolish(headline);
    style()->polish(headline);
    headline->setText(headline->fontMetrics().elidedText(
        text, has_two ? Qt::ElideRight : Qt::ElideLeft, widest_headline));
    menuBar()->setCornerWidget(headline);  // Lays it out again, at its new width.
    headline->show();
  });
}

void MainWindow::follow_documents() {
  if (centre_->currentIndex() == 0) {
    centre_->setCurrentIndex(1);
    timelines_[0]->setFocus();
  }
  QString title = shown(workspace_.document(0)->name());
  if (workspace_.runs() > 1) {
    title += " and " + shown(workspace_.document(1)->name());
  }
  setWindowTitle(title + " – Landfall");
}

void MainWindow::closeEvent(QCloseEvent* /*event*/) {
  QSettings().setValue("geometry", saveGeometry());
  docks_.remember();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (!sources_in(*event->mimeData()).empty()) {
    event->acceptProposedAction();
  }
}

void MainWindow::dropEvent(QDropEvent* event) {
  files_.open(sources_in(*event->mimeData()));
}

}  // namespace landfall::viewer
