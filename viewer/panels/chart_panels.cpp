// The panels that are mainly a chart.
#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>

#include "model/wording.hpp"
#include "scene/steps.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/panels/chart.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/panels/table.hpp"

namespace landfall::viewer {
namespace {

using ChartKind = query::ChartChoice::Kind;

/// Axes and keys would leave a smaller chart no room for its data.
constexpr QSize smallest_chart(300, 130);

class ChartPanel : public Panel {
 public:
  ChartPanel(const QString& title, const QString& chart_name, ChartKind kind, Workspace& workspace,
             Chart::OnClick on_click = {})
      : Panel(title, workspace),
        chart_(new Chart(chart_name, workspace, std::move(on_click))),
        choice_{kind} {
    auto* const box = kind == ChartKind::matrix ? static_cast<QBoxLayout*>(new QHBoxLayout(this))
                                                : new QVBoxLayout(this);
    box->setContentsMargins({});
    box->addWidget(chart_, 1);
    refresh_on(workspace, &Workspace::scope_rested);
  }

 protected:
  QBoxLayout& box() const { return *static_cast<QBoxLayout*>(layout()); }

  void refresh() override {
    choice_.scope = workspace_.scope();
    chart_->show_chart(choice_);
  }

  Chart* chart_;
  query::ChartChoice choice_;
};

class RanksPanel : public ChartPanel {
 public:
  explicit RanksPanel(Workspace& workspace)
      : ChartPanel("Ranks", "Ranks chart", ChartKind::ranks, workspace,
                   [this](const query::Pointed& bar) { go_to(scene::process_of(bar.item)); }) {
    auto* const choices = new QHBoxLayout;
    choices->setContentsMargins(12, 4, 12, 0);
    choices->setSpacing(6);
    for (QComboBox* const choice : {grouping_, sorting_}) {
      choices->addWidget(choice);
      refresh_on(*choice, &QComboBox::currentIndexChanged);
    }
    choices->addStretch();
    box().setSpacing(0);
    box().insertLayout(0, choices);
    connect(&workspace, &Workspace::documents_changed, this, [this] {
      grouping_->setCurrentIndex(static_cast<int>(workspace_.outline().rank_order.grouping));
    });
    refresh_on(workspace, &Workspace::selection_changed);
  }

 private:
  void refresh() override {
    choice_.order = {static_cast<report::RankOrder::Grouping>(grouping_->currentIndex()),
                     static_cast<report::RankOrder::Sorting>(sorting_->currentIndex())};
    choice_.selected = workspace_.view().selected;
    ChartPanel::refresh();
  }

  void go_to(scene::ProcessId rank) {
    if (!rank.valid()) {
      return;
    }
    if (!workspace_.view().opened.contains(rank)) {
      workspace_.toggle_row(rank);
    }
    workspace_.go_to(rank);
  }

  // In the order of RankOrder's enumerations.
  QComboBox* grouping_ = make_choice("rank grouping", {"Not grouped", "By role", "By host"});
  QComboBox* sorting_ =
      make_choice("rank sorting", {"By number", "Most computing first", "Most waiting first"});
};

class ArrivalsPanel : public ChartPanel {
 public:
  explicit ArrivalsPanel(Workspace& workspace)
      : ChartPanel("Arrivals", "arrival curve", ChartKind::arrivals, workspace) {
    refresh_on(workspace, &Workspace::selection_changed);
  }

 private:
  void refresh() override {
    choice_.selected = workspace_.view().selected;
    choice_.evidence = workspace_.view().evidence;
    ChartPanel::refresh();
  }
};

class MatrixPanel : public ChartPanel {
 public:
  explicit MatrixPanel(Workspace& workspace)
      : ChartPanel("Matrix", "Matrix chart", ChartKind::matrix, workspace),
        pairs_(new Table("pairs", Table::Sorting::by_header,
                         [this](const scene::Item& receiver) { workspace_.go_to(receiver); })) {
    chart_->setMinimumSize(smallest_chart);
    refresh_on(*traffic_, &QComboBox::currentIndexChanged);
    auto* const side = new QVBoxLayout;
    side->addWidget(traffic_);
    side->addWidget(pairs_);
    box().addLayout(side, 1);
    connect(&workspace, &Workspace::documents_changed, this, [this] { pairs_->set_contents({}); });
  }

 private:
  void refresh() override {
    choice_.traffic = static_cast<query::TrafficKind>(traffic_->currentIndex());
    ChartPanel::refresh();
    ask(query::ListPairs{choice_.scope, choice_.traffic},
        [this](query::TableContents& pairs) { pairs_->set_contents(std::move(pairs)); });
  }

  Table* pairs_;
  // In the order of TrafficKind.
  QComboBox* traffic_ = make_choice(
      "kind of traffic",
      {"Messages", "One-sided, from origin to target", "Collectives with known shares"});
};

class TimePanel : public ChartPanel {
 public:
  explicit TimePanel(Workspace& workspace)
      : ChartPanel("Where the time went", "time shares", ChartKind::time_shares, workspace) {
    range_->setObjectName("scope");
    box().setSpacing(4);
    box().insertWidget(0, make_label(windowTitle(), "heading"));
    box().insertWidget(1, range_);
    connect(&workspace, &Workspace::documents_changed, range_, [this] { range_->setText("…"); });
  }

 private:
  void refresh() override {
    choice_.scope = workspace_.scope();
    const scene::View& view = workspace_.view();
    const query::Outline& outline = workspace_.outline();
    const std::string which =
        view.measured ? "In the selected "
        : view.step
            ? "In step " + std::to_string(scene::number_of_step(outline.steps(), *view.step)) + ", "
        : choice_.scope == outline.working ? "From Init to Finalize, "
                                           : "In the visible ";
    const QString text = shown(which + model::format_duration(choice_.scope.length()));
    chart_->show_chart(choice_, [this, text] { range_->setText(text); });
  }

  QLabel* range_ = make_label({}, "faint");
};

}  // namespace

Panel* make_steps_panel(Workspace& workspace) {
  return new ChartPanel("Steps", "Steps chart", ChartKind::steps, workspace,
                        [&workspace](const query::Pointed& bar) {
                          if (bar.step) {
                            workspace.go_to_step(*bar.step);
                          }
                        });
}

Panel* make_ranks_panel(Workspace& workspace) {
  return new RanksPanel(workspace);
}

Panel* make_arrivals_panel(Workspace& workspace) {
  return new ArrivalsPanel(workspace);
}

Panel* make_matrix_panel(Workspace& workspace) {
  return new MatrixPanel(workspace);
}

Panel* make_sizes_panel(Workspace& workspace) {
  Panel* const panel = new ChartPanel("Sizes", "Sizes chart", ChartKind::sizes, workspace);
  panel->setMinimumSize(smallest_chart);
  return panel;
}

Panel* make_time_panel(Workspace& workspace) {
  return new TimePanel(workspace);
}

}  // namespace landfall::viewer
