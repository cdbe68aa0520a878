#include "viewer/window/docks.hpp"

#include <QAction>
#include <QBoxLayout>
#include <QDockWidget>
#include <QMainWindow>
#include <QScrollArea>
#include <QSettings>

#include "viewer/core/convert.hpp"
#include "viewer/panels/panel_group.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/window/two_runs.hpp"

namespace landfall::viewer {
namespace {

constexpr const char* layout_key = "docks";
/// A remembered layout of another version names other docks, and is ignored.
constexpr int layout_version = 3;
constexpr int first_findings_width = 360;
constexpr int least_findings_width = 260;
/// Of the window's height.
constexpr double usual_share_of_panels = 0.37;
constexpr double share_of_panels_under_two_runs = 0.3;
constexpr double enlarged_share_of_panels = 0.7;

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

bool starts_with_arrivals(const query::Outline& outline) {
  return !outline.findings.empty() && outline.findings.front().is_about_arrivals;
}

}  // namespace

Docks::Docks(QMainWindow& window, Workspace& workspace) : window_(window), workspace_(workspace) {
  window.setDockNestingEnabled(true);
  window.setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
  findings_ = add_dock(new QDockWidget("Findings"));
  fill_dock(*findings_, make_overview(make_findings_panel(workspace), make_time_panel(workspace)));
  add_panels();
  connect(&workspace, &Workspace::documents_changed, this, &Docks::follow_documents);
}

void Docks::add_panels() {
  MessageList* const messages = make_messages_panel(workspace_);
  const auto list = [this, messages](const scene::MessageSet& choice) {
    messages->list_only(choice);
    bring_up(messages);
  };
  heat_map_ = make_heat_map_panel(workspace_);
  ranks_ = make_ranks_panel(workspace_);
  arrivals_ = make_arrivals_panel(workspace_);
  selection_ = make_selection_panel(workspace_);
  what_if_ = make_what_if_panel(workspace_);
  Panel* const why = make_why_panel(workspace_);
  Panel* const evidence = make_evidence_panel(workspace_);
  const auto add_group = [this](const QString& title, std::vector<Panel*> panels) {
    panels_.append(add_dock(new PanelGroup(title, std::move(panels))));
  };
  add_group("Load", {heat_map_, ranks_, make_steps_panel(workspace_)});
  add_group("Traffic", {make_matrix_panel(workspace_, list), make_pairs_panel(workspace_, list)});
  add_group("Messages", {arrivals_, messages, make_sizes_panel(workspace_, list)});
  add_group("Code", {make_call_tree_panel(workspace_), make_calls_panel(workspace_)});
  add_group("Details", {selection_, why, evidence});
  add_group("What if", {what_if_});
  add_group("Run", {make_run_panel(workspace_)});
  add_group("Comparison", {make_comparison_panel(workspace_)});
  comparison_ = panels_.back();

  connect(&workspace_, &Workspace::finding_chosen, this, [this, evidence] {
    if (const std::optional<scene::Evidence> chosen = workspace_.view().evidence) {
      bring_up(evidence);
      if (workspace_.outline().findings[chosen->finding].is_about_arrivals) {
        bring_up(arrivals_);
      }
    }
  });
  connect(&workspace_, &Workspace::chain_changed, this, [this, why] {
    if (workspace_.view().chain) {
      bring_up(why);
    }
  });
}

Docks::~Docks() {
  // The panels refer to the workspace, which the window's children would outlive.
  delete findings_;
  qDeleteAll(panels_);
}

QDockWidget* Docks::add_dock(QDockWidget* dock) {
  window_.addDockWidget(Qt::BottomDockWidgetArea, dock);
  dock->hide();
  return dock;
}

void Docks::bring_up(Panel* panel) const {
  for (QDockWidget* const dock : panels_) {
    if (dock->isAncestorOf(panel)) {
      static_cast<PanelGroup*>(dock)->bring_up(*panel);
    }
  }
}

int Docks::usual_height() const {
  return qRound((workspace_.runs() > 1 ? share_of_panels_under_two_runs : usual_share_of_panels) *
                window_.height());
}

void Docks::toggle_size() {
  for (QDockWidget* const dock : panels_) {
    if (window_.dockWidgetArea(dock) == Qt::BottomDockWidgetArea && !dock->isFloating() &&
        !dock->visibleRegion().isEmpty()) {
      const int enlarged = qRound(enlarged_share_of_panels * window_.height());
      const bool is_large = 2 * dock->height() > usual_height() + enlarged;
      window_.resizeDocks({dock}, {is_large ? usual_height() : enlarged}, Qt::Vertical);
    }
  }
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
  window_.resizeDocks({first}, {usual_height()}, Qt::Vertical);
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
  if (!two) {
    comparison_->hide();
    compared_.clear();
  } else if (workspace_.is_analysed() &&
             std::exchange(compared_, first + second) != first + second) {
    comparison_->show();
    // Queued, because the workspace sets the first view after this signal.
    QMetaObject::invokeMethod(this, &Docks::open_on_the_change, Qt::QueuedConnection);
  }
}

void Docks::raise_first_panel() const {
  const query::Outline& outline = workspace_.outline();
  bring_up(outline.step_ranges.empty() ? ranks_ : heat_map_);
  if (starts_with_arrivals(outline)) {
    bring_up(arrivals_);
  }
}

void Docks::open_on_the_change() {
  if (workspace_.runs() < 2) {
    return;
  }
  const query::Outline& a = workspace_.document(0)->outline;
  const query::Outline& b = workspace_.document(1)->outline;
  if (starts_with_arrivals(a) != starts_with_arrivals(b)) {
    bring_up(arrivals_);
  } else {
    raise_if_open(*comparison_);
  }
  const std::optional<std::size_t> step = step_of_the_change(a.steps(), b.steps());
  if (step && workspace_.link() == Workspace::Link::by_step && workspace_.active() == 0) {
    workspace_.go_to_step(*step);
  }
}

void Docks::raise_selection() const {
  // "What if" takes its function from the selection, so a click must not cover it.
  if (!what_if_->isVisible()) {
    bring_up(selection_);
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
