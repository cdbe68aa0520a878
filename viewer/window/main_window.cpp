#include "viewer/window/main_window.hpp"

#include <QBoxLayout>
#include <QDockWidget>
#include <QDropEvent>
#include <QLabel>
#include <QMenuBar>
#include <QMimeData>
#include <QProgressBar>
#include <QPushButton>
#include <QScreen>
#include <QScrollArea>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>
#include <QStatusBar>
#include <QTabWidget>

#include "scene/picture.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/timeline/timeline_widget.hpp"
#include "viewer/window/search_bar.hpp"
#include "viewer/window/style.hpp"
#include "viewer/window/welcome.hpp"

namespace landfall::viewer {
namespace {

constexpr QSize first_size(1600, 900);
constexpr int first_findings_width = 380;
constexpr int first_panels_height = 230;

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

QDockWidget* make_dock(const QString& title, QWidget* contents) {
  auto* const dock = new QDockWidget(title);
  dock->setObjectName(title + " dock");
  dock->setTitleBarWidget(new QWidget);
  dock->setWidget(contents);
  return dock;
}

std::vector<Source> sources_in(const QMimeData& data) {
  std::vector<Source> sources;
  for (const QUrl& url : data.urls()) {
    if (url.isLocalFile() && sources.size() < 2) {
      sources.push_back({to_path(url.toLocalFile())});
    }
  }
  return sources;
}

}  // namespace

MainWindow::MainWindow() {
  setAcceptDrops(true);
  setContextMenuPolicy(Qt::NoContextMenu);
  connect(&workspace_, &Workspace::theme_changed, this,
          [this] { apply_style(workspace_.theme(), *this); });
  const bool dark =
      QSettings().value("dark", palette().window().color().lightness() < 128).toBool();
  workspace_.set_theme(dark ? scene::dark_theme() : scene::light_theme());
  build_centre();
  build_docks();
  build_status_bar();
  build_file_menu();
  build_view_menu();
  build_go_menu();
  build_help_menu();
  restore_layout();

  connect(&workspace_, &Workspace::documents_changed, this, &MainWindow::follow_documents);
  connect(&workspace_, &Workspace::finding_chosen, this, [this] {
    if (const auto* finding = workspace_.view().finding) {
      raise_panel(scene::is_about_arrivals(*finding) ? "Arrivals" : "Evidence");
    }
  });
}

MainWindow::~MainWindow() {
  // They refer to the members, so they must go first.
  for (QDockWidget* const dock : docks_) {
    delete dock;
  }
  delete centre_;
}

void MainWindow::build_centre() {
  auto* const splitter = new QSplitter(Qt::Vertical);
  splitter->setChildrenCollapsible(false);
  for (std::size_t run = 0; run < timelines_.size(); ++run) {
    timelines_[run] = new TimelineWidget(workspace_, run, [this] { raise_panel("Selection"); });
    splitter->addWidget(timelines_[run]);
  }
  search_ = new SearchBar(workspace_);
  auto* const page = new QWidget;
  auto* const box = new QVBoxLayout(page);
  box->setContentsMargins({});
  box->setSpacing(0);
  box->addWidget(search_);
  box->addWidget(splitter, 1);
  centre_ = new QStackedWidget;
  centre_->addWidget(make_welcome(files_));
  centre_->addWidget(page);
  setCentralWidget(centre_);
}

void MainWindow::build_docks() {
  auto* const side = new QWidget;
  auto* const box = new QVBoxLayout(side);
  box->setContentsMargins(12, 10, 12, 10);
  box->setSpacing(18);
  box->addWidget(make_findings_panel(workspace_));
  box->addWidget(make_time_panel(workspace_, statistics_));
  box->addStretch(1);
  auto* const area = new QScrollArea;
  area->setFrameShape(QFrame::NoFrame);
  area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  area->setWidgetResizable(true);
  area->setMinimumWidth(260);
  area->setWidget(side);

  panels_ = new QTabWidget;
  for (Panel* const panel :
       {make_arrivals_panel(workspace_), make_selection_panel(workspace_),
        make_evidence_panel(workspace_), make_calls_panel(workspace_, statistics_),
        make_messages_panel(workspace_, statistics_), make_matrix_panel(workspace_, statistics_),
        make_sizes_panel(workspace_, statistics_), make_run_panel(workspace_),
        make_comparison_panel(workspace_)}) {
    panels_->addTab(panel, panel->windowTitle());
  }
  docks_ = {make_dock("Findings", area), make_dock("Panels", panels_)};
  setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
  addDockWidget(Qt::RightDockWidgetArea, docks_[0]);
  addDockWidget(Qt::BottomDockWidgetArea, docks_[1]);
}

void MainWindow::build_status_bar() {
  QLabel* const hint = make_label(
      "W/S zoom · A/D pan · drag to measure · F fit · [ ] follow a message · / search · ? all keys",
      "faint");
  hint->setWordWrap(false);
  hint->setContentsMargins(10, 2, 10, 2);
  statusBar()->setSizeGripEnabled(false);
  statusBar()->addWidget(hint, 1);
  statusBar()->addPermanentWidget(make_progress(files_.loading(), "Opening"));
  statusBar()->addPermanentWidget(make_progress(files_.saving(), "Saving"));
  statusBar()->addPermanentWidget(make_progress(statistics_.job(), "Counting"));

  QLabel* const headline = make_label({}, "faint");
  headline->setObjectName("headline");
  headline->setWordWrap(false);
  headline->setContentsMargins(0, 4, 10, 0);
  menuBar()->setCornerWidget(headline);
  connect(&workspace_, &Workspace::documents_changed, headline, [this, headline] {
    const QString text = shown(scene::headline_of(workspace_.document()->trace));
    headline->setText(headline->fontMetrics().elidedText(text, Qt::ElideLeft, 640));
    menuBar()->setCornerWidget(headline);  // Lays it out again, at its new width.
    headline->show();
  });
}

void MainWindow::restore_layout() {
  const QSettings settings;
  if (!restoreGeometry(settings.value("geometry").toByteArray())) {
    resize(first_size.boundedTo(screen()->availableSize()));
  }
  setWindowTitle("Landfall");
  // The docks have nothing to show until a trace is open.
  for (QDockWidget* const dock : docks_) {
    dock->hide();
  }
}

void MainWindow::follow_documents() {
  if (centre_->currentIndex() == 0) {
    centre_->setCurrentIndex(1);
    if (!restoreState(QSettings().value("docks").toByteArray())) {
      docks_[0]->show();
      docks_[1]->show();
      resizeDocks({docks_[0]}, {std::min(first_findings_width, width() / 3)}, Qt::Horizontal);
      resizeDocks({docks_[1]}, {std::min(first_panels_height, height() / 3)}, Qt::Vertical);
    }
    timelines_[0]->setFocus();
  }
  QString title = shown(workspace_.document(0)->name());
  const int comparison = panels_->count() - 1;
  const bool two = workspace_.runs() > 1;
  if (two) {
    title += " and " + shown(workspace_.document(1)->name());
  }
  title += " – Landfall";
  panels_->setTabVisible(comparison, two);
  if (two && title != windowTitle()) {
    panels_->setCurrentIndex(comparison);
  }
  setWindowTitle(title);
}

void MainWindow::raise_panel(const QString& title) {
  panels_->setCurrentWidget(panels_->findChild<QWidget*>(title));
}

void MainWindow::closeEvent(QCloseEvent* /*event*/) {
  QSettings settings;
  settings.setValue("geometry", saveGeometry());
  if (workspace_.runs() > 0) {
    settings.setValue("docks", saveState());
  }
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
