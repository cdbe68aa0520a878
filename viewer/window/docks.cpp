#include "viewer/window/docks.hpp"

#include <QAction>
#include <QBoxLayout>
#include <QDockWidget>
#include <QMainWindow>
#include <QScrollArea>
#include <QSettings>

#include "viewer/core/convert.hpp"
#include "viewer/panels/panels.hpp"

namespace landfall::viewer {
namespace {

constexpr const char* layout_key = "docks";
/// A remembered layout of another version names other docks, and is ignored.
constexpr int layout_version = 2;
constexpr int first_findings_width = 380;
constexpr int least_findings_width = 260;
constexpr int first_panels_height = 270;

/// The findings and under them where the time went, which scroll together.
QWidget* make_overview(Panel* findings, Panel* time) {
  auto* const page = new QWidget;
  auto* const box = new QVBoxLayout(page);
  box->setContentsMargins(12, 4, 12, 10);
  box->setSpacing(18);
  box->addWidget(findings);
  box->addWidget(time);
  box->addStretch(1);
  auto* const area = new QScrollArea;
  area->setFrameShape(QFrame::NoFrame);
  area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  area->setWidgetResizable(true);
  area->setMinimumWidth(least_findings_width);
  area->setWidget(page);
  return area;
}

void raise_if_open(QDockWidget& dock) {
  if (!dock.isHidden()) {
    dock.raise();
  }
}

}  // namespace

Docks::Docks(QMainWindow& window, Workspace& workspace) : window_(window), workspace_(workspace) {
  window.setDockNestingEnabled(true);
  window.setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
  findings_ = add_dock("Findings",
                       make_overview(make_findings_panel(workspace), make_time_panel(workspace)));
  const auto add_panel = [this](Panel* panel) {
    panels_.append(add_dock(panel->windowTitle(), panel));
    return panels_.back();
  };
  ranks_ = add_panel(make_ranks_panel(workspace));
  add_panel(make_steps_panel(workspace));
  add_panel(make_call_tree_panel(workspace));
  selection_ = add_panel(make_selection_panel(workspace));
  QDockWidget* const why = add_panel(make_why_panel(workspace));
  what_if_ = add_panel(make_what_if_panel(workspace));
  QDockWidget* const evidence = add_panel(make_evidence_panel(workspace));
  arrivals_ = add_panel(make_arrivals_panel(workspace));
  add_panel(make_calls_panel(workspace));
  add_panel(make_messages_panel(workspace));
  add_panel(make_matrix_panel(workspace));
  add_panel(make_sizes_panel(workspace));
  add_panel(make_run_panel(workspace));
  comparison_ = add_panel(make_comparison_panel(workspace));

  connect(&workspace, &Workspace::documents_changed, this, &Docks::follow_documents);
  connect(&workspace, &Workspace::finding_chosen, this, [this, evidence] {
    if (const std::optional<scene::Evidence> chosen = workspace_.view().evidence) {
      raise_if_open(workspace_.outline().findings[chosen->finding].is_about_arrivals ? *arrivals_
                                                                                     : *evidence);
    }
  });
  connect(&workspace, &Workspace::chain_changed, this, [this, why] {
    if (workspace_.view().chain) {
      raise_if_open(*why);
    }
  });
}

Docks::~Docks() {
  // The panels refer to the workspace, which the window's children would outlive.
  delete findings_;
  qDeleteAll(panels_);
}

QDockWidget* Docks::add_dock(const QString& title, QWidget* contents) {
  auto* const holder = new QWidget;
  auto* const box = new QVBoxLayout(holder);
  box->setContentsMargins({});
  box->addWidget(contents);
  auto* const dock = new QDockWidget(title);
  dock->setObjectName(title + " dock");
  dock->setWidget(holder);
  // Qt only moves a dock aside when another tab covers it, and its panel would go on working.
  connect(dock, &QDockWidget::visibilityChanged, contents, &QWidget::setVisible);
  window_.addDockWidget(Qt::BottomDockWidgetArea, dock);
  dock->hide();
  return dock;
}

void Docks::reset() {
  findings_->setFloating(false);
  window_.addDockWidget(Qt::RightDockWidgetArea, findings_);
  findings_->show();
  QDockWidget* const first = panels_.front();
  for (QDockWidget* const dock : panels_) {
    dock->setFloating(false);
    window_.addDockWidget(Qt::BottomDockWidgetArea, dock);
    if (dock != first) {
      window_.tabifyDockWidget(first, dock);
    }
    dock->setVisible(is_available(dock));
  }
  raise_first_panel();
  window_.resizeDocks({findings_}, {std::min(first_findings_width, window_.width() / 3)},
                      Qt::Horizontal);
  window_.resizeDocks({first}, {std::min(first_panels_height, window_.height() * 3 / 10)},
                      Qt::Vertical);
}

void Docks::remember() const {
  if (laid_out_) {
    QSettings().setValue(layout_key, window_.saveState(layout_version));
  }
}

void Docks::follow_documents() {
  if (!std::exchange(laid_out_, true) &&
      !window_.restoreState(QSettings().value(layout_key).toByteArray(), layout_version)) {
    reset();
  }
  const QString first = shown(workspace_.document(0)->source.name());
  if (workspace_.is_analysed() && std::exchange(opened_, first) != first) {
    raise_first_panel();
  }
  const bool two = workspace_.runs() > 1;
  const char* const of_active = workspace_.active() == 0 ? "Findings in A" : "Findings in B";
  findings_->setWindowTitle(two ? of_active : "Findings");

  const QString second = two ? shown(workspace_.document(1)->source.name()) : QString();
  comparison_->toggleViewAction()->setVisible(two);
  if (std::exchange(compared_, second) != second || !two) {
    comparison_->setVisible(two);
    raise_if_open(*comparison_);
  }
}

void Docks::raise_first_panel() const {
  const auto& findings = workspace_.outline().findings;
  raise_if_open(!findings.empty() && findings.front().is_about_arrivals ? *arrivals_ : *ranks_);
}

void Docks::raise_selection() const {
  // "What if" takes its function from the selection, so a click must not cover it.
  if (what_if_->visibleRegion().isEmpty()) {
    raise_if_open(*selection_);
  }
}

void Docks::toggle_panels() {
  QList<QDockWidget*> open = panels_;
  open.removeIf([](const QDockWidget* dock) { return dock->isHidden(); });
  if (open.empty()) {
    for (QDockWidget* const dock : toggled_off_.empty() ? panels_ : toggled_off_) {
      dock->setVisible(is_available(dock));
    }
    for (QDockWidget* const dock : toggled_off_) {
      raise_if_open(*dock);
    }
    return;
  }
  std::stable_partition(open.begin(), open.end(),
                        [](const QDockWidget* dock) { return dock->visibleRegion().isEmpty(); });
  for (QDockWidget* const dock : open) {
    dock->hide();
  }
  toggled_off_ = open;
}

bool Docks::is_available(const QDockWidget* panel) const {
  return panel != comparison_ || workspace_.runs() > 1;
}

}  // namespace landfall::viewer
