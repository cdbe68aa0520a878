// The panels that are mainly a chart.
#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QToolButton>

#include "model/wording.hpp"
#include "scene/steps.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/panels/chart.hpp"
#include "viewer/panels/controls.hpp"
#include "viewer/panels/panels.hpp"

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
    auto* const box = new QVBoxLayout(this);
    box->setContentsMargins({});
    box->addWidget(chart_, 1);
    refresh_on(workspace, &Workspace::scope_rested);
  }

  /// Makes it a panel for a dock. Call it after the other controls have been added.
  Panel* with_saving() {
    QToolButton* const save = make_button("Save…", "Save this chart as PNG or SVG");
    connect(save, &QToolButton::clicked, chart_, &Chart::ask_to_save);
    add_control(save);
    chart_->setMinimumSize(smallest_chart);
    return this;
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
    on_another_trace([this] { grouping_->choose(workspace_.outline().rank_order.grouping); });
    refresh_on(workspace, &Workspace::selection_changed);
  }

 private:
  void refresh() override {
    choice_.order = {grouping_->chosen<report::RankOrder::Grouping>(),
                     sorting_->chosen<report::RankOrder::Sorting>()};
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

  ButtonRow* grouping_ = add_choice("rank grouping", {"Not grouped", "By role", "By host"});
  ButtonRow* sorting_ = add_choice("rank sorting", {"By number", "Most computing", "Most waiting"});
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
    choice_.other.reset();
    workspace_.runs() == 1 ? ChartPanel::refresh() : overlay();
  }

  /// Draws the other run's curve of the same rank over this one's.
  void overlay() {
    const std::size_t own = workspace_.active();
    const auto name_of = [this](std::size_t run) {
      return (run == 0 ? "A: " : "B: ") + workspace_.document(run)->name();
    };
    choice_.scope = workspace_.scope();
    const scene::ProcessId selected = scene::process_of(choice_.selected);
    const model::Rank wanted = selected.valid() && selected.index() < workspace_.outline().ranks
                                   ? model::Rank(selected.index())
                                   : model::Rank();
    job_.start([this, here = workspace_.document(own), there = workspace_.document(1 - own),
                request = query::CountArrivals{choice_.scope, wanted},
                scope_there = workspace_.scope(1 - own),
                other = scene::OtherArrivals{{}, name_of(1 - own), name_of(own), own == 1}](
                   const model::Progress& progress) mutable {
      const model::Rank rank = here->session->ask(request, progress).rank;
      other.curve = there->session->ask(query::CountArrivals{scope_there, rank}, progress);
      return [this, other, rank] {
        choice_.other = other;
        choice_.evidence.reset();
        choice_.selected = rank.valid() ? scene::Item(scene::process_of(rank)) : scene::Item();
        chart_->show_chart(choice_);
      };
    });
  }
};

/// A chart of cells, whose rows are ranks or hosts, and which zooms.
class GridPanel : public ChartPanel {
 public:
  using ChartPanel::ChartPanel;

 protected:
  void add_grid_controls() {
    unit_ = add_choice("unit", {"Auto", "Ranks", "Hosts"});
    unit_->button(0).setToolTip("Ranks or hosts, whichever suits the run");
    QToolButton* const whole = make_button("Fit", "Show the whole chart again");
    add_control(whole);
    whole->hide();
    const auto show_whole = [this] { chart_->set_window(scene::whole_chart); };
    connect(whole, &QToolButton::clicked, this, show_whole);
    connect(chart_, &Chart::window_changed, whole, &QWidget::setVisible);
    on_another_trace(show_whole);
  }

  void refresh() override {
    const query::Outline& outline = workspace_.outline();
    const std::size_t steps = choice_.kind == ChartKind::heat_map ? outline.step_ranges.size() : 0;
    chart_->allow_zoom(std::max<std::size_t>(outline.ranks, steps));
    const int unit = unit_->chosen<int>();
    choice_.unit = unit == 0 ? std::nullopt : std::optional(static_cast<scene::Unit>(unit - 1));
    ChartPanel::refresh();
  }

 private:
  ButtonRow* unit_ = nullptr;
};

class HeatMapPanel : public GridPanel {
 public:
  explicit HeatMapPanel(Workspace& workspace)
      : GridPanel("Heat map", "heat map", ChartKind::heat_map, workspace,
                  [this](const query::Pointed& cell) { go_to(cell); }) {
    add_grid_controls();
    refresh_on(workspace, &Workspace::selection_changed);
  }

 private:
  void refresh() override {
    using enum scene::Figure;
    constexpr std::array figures{computing, waiting, caused, in_mpi, file_io, without_cpu};
    choice_.figure = figures.at(figure_->chosen<std::size_t>());
    choice_.selected = workspace_.view().selected;
    GridPanel::refresh();
  }

  void go_to(const query::Pointed& cell) {
    if (cell.step) {
      workspace_.go_to_step(*cell.step);
    } else if (cell.slice) {
      workspace_.show_range(*cell.slice);
    }
    workspace_.go_to(cell.item);
  }

  /// Computing comes first, as the timeline above already marks who causes the waiting.
  ButtonRow* figure_ = add_choice(
      "heat map figure", {"Computing", "Waiting", "Caused delay", "In MPI", "Files", "No CPU"});
};

Chart::OnClick listing_messages(Workspace& workspace, const MessageLister& list) {
  return [&workspace, list](const query::Pointed& part) {
    part.messages ? list(*part.messages) : workspace.go_to(part.item);
  };
}

class MatrixPanel : public GridPanel {
 public:
  MatrixPanel(Workspace& workspace, const MessageLister& list)
      : GridPanel("Matrix", "Matrix chart", ChartKind::matrix, workspace,
                  listing_messages(workspace, list)) {
    add_grid_controls();
    add_control(traffic_);
    refresh_on(*traffic_, &QComboBox::currentIndexChanged);
  }

 private:
  void refresh() override {
    using enum scene::LinkFigure;
    choice_.traffic = static_cast<query::TrafficKind>(traffic_->currentIndex());
    const bool has_times = choice_.traffic == query::TrafficKind::messages;
    for (const scene::LinkFigure figure : {time, bandwidth, excess}) {
      figure_->button(figure).setEnabled(has_times);
      if (!has_times && figure_->button(figure).isChecked()) {
        figure_->choose(bytes);
      }
    }
    choice_.link_figure = figure_->chosen<scene::LinkFigure>();
    GridPanel::refresh();
  }

  ButtonRow* figure_ =
      add_choice("matrix figure", {"Bytes", "Count", "Time", "Bandwidth", "Excess"});
  /// As buttons, these would not fit on the line.
  QComboBox* traffic_ = make_choice("kind of traffic", names_of_traffic());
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
        : choice_.scope == outline.working
            ? (outline.job == query::JobState::finished ? "From Init to Finalize, "
                                                        : "From Init to the end of the record, ")
            : "In the visible ";
    const QString text = shown(which + model::format_duration(choice_.scope.length()));
    chart_->show_chart(choice_, [this, text] { range_->setText(text); });
  }

  QLabel* range_ = make_label({}, "faint");
};

}  // namespace

Panel* make_steps_panel(Workspace& workspace) {
  const auto go = [&workspace](const query::Pointed& bar) {
    if (bar.step) {
      workspace.go_to_step(*bar.step);
    }
  };
  return (new ChartPanel("Steps", "Steps chart", ChartKind::steps, workspace, go))->with_saving();
}

Panel* make_heat_map_panel(Workspace& workspace) {
  return (new HeatMapPanel(workspace))->with_saving();
}

Panel* make_ranks_panel(Workspace& workspace) {
  return (new RanksPanel(workspace))->with_saving();
}

Panel* make_arrivals_panel(Workspace& workspace) {
  return (new ArrivalsPanel(workspace))->with_saving();
}

Panel* make_matrix_panel(Workspace& workspace, const MessageLister& list) {
  return (new MatrixPanel(workspace, list))->with_saving();
}

Panel* make_sizes_panel(Workspace& workspace, const MessageLister& list) {
  return (new ChartPanel("Sizes", "Sizes chart", ChartKind::sizes, workspace,
                         listing_messages(workspace, list)))
      ->with_saving();
}

Panel* make_time_panel(Workspace& workspace) {
  return new TimePanel(workspace);
}

}  // namespace landfall::viewer
