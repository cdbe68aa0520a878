// From the timeline to the code: steps, ranks, the call tree, why a call waits, and what-ifs.
#include <QAbstractItemModelTester>
#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QStatusBar>
#include <QTableView>
#include <QToolButton>
#include <QTreeView>
#include <random>

#include "report/charts.hpp"
#include "scene/steps.hpp"
#include "tests/support/sampled_run.hpp"
#include "tests/viewer/window_test.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/window/two_runs.hpp"

namespace landfall::viewer {
namespace {

using namespace std::chrono_literals;
using model::TimeRange;

class Solver : public WindowTest {
 protected:
  Solver() { open(synthetic::solver_run()); }

  void open_two() {
    workspace().open(
        {workspace().document(), document_of(synthetic::solver_run(3), Source{"slower"})});
    settle();
  }

  TimeRange step(std::size_t number, std::size_t run = 0) {
    return workspace().document(run)->outline.step_ranges[number - 1];
  }

  void click_bar(const QString& panel, const scene::BarChart& chart, std::size_t key,
                 const std::function<bool()>& has_effect) {
    auto& widget = find<QWidget>(panel + " chart");
    for (int at = 0; at < 1000; ++at) {
      const QPoint point(at + 100, panel == "Steps" ? 100 : 30 + at);
      const scene::Bar* const bar = chart.bar_at(to_scene(widget.size()), to_scene(point));
      if (bar != nullptr && bar->key == key) {
        QTest::mouseClick(&widget, Qt::LeftButton, {}, point);
        settle();
        ASSERT_TRUE(has_effect());
        return;
      }
    }
    FAIL() << "the chart has no such bar";
  }

  void type(const char* text) {
    press("G");
    auto& line = find<QLineEdit>("search");
    QTest::keyClicks(&line, text);
    QTest::keyClick(&line, Qt::Key_Return);
    settle();
  }

  /// Waits until the first row of the call tree begins with these cells.
  bool tree_begins(const QStringList& cells) {
    const QAbstractItemModel& model = *find<QTreeView>("call tree").model();
    return eventually([&] {
      QStringList found;
      for (int column = 0; column < cells.size(); ++column) {
        found.append(model.index(0, column).data().toString());
      }
      return found == cells;
    });
  }
};

TEST_F(Solver, ThreeClicksLeadToTheFunctionInTheSlowestStep) {
  click_tab("Steps");
  click_bar("Steps", report::chart_of_steps(index()), 7,
            [this] { return view().step.has_value(); });
  EXPECT_EQ(workspace().scope(), step(8));

  const scene::Layout layout = this->layout();
  const scene::Band code = layout.bands_of(*layout.row_of(scene::ProcessId(1))).at(1);
  click({qRound(layout.scale().x_of(step(8).middle())), qRound(level_box(code, 2).middle().y)});
  EXPECT_TRUE(eventually([this] { return shows("smooth on rank 1"); }));
}

TEST_F(Solver, KeysAndTheRulerGoFromStepToStep) {
  press("L");
  EXPECT_EQ(workspace().scope(), step(8));
  press(">");
  EXPECT_EQ(workspace().scope(), step(9));
  press("<");
  press("<");
  EXPECT_EQ(workspace().scope(), step(7));
  press("O");
  EXPECT_EQ(workspace().scope().length(), 32ms);
  press("Home");
  EXPECT_FALSE(view().step);
  const scene::Layout layout = this->layout();
  click({qRound(layout.scale().x_of(step(3).middle())), qRound(layout.step_ruler().middle().y)});
  EXPECT_EQ(workspace().scope(), step(3));
}

TEST_F(Solver, AStepOrATimeCanBeTyped) {
  type("step 5");
  EXPECT_EQ(workspace().scope(), step(5));
  press("L");
  EXPECT_EQ(workspace().scope(), step(8));
  type("0.4 s");
  EXPECT_EQ(view().marked, 400ms);
  EXPECT_TRUE(view().time.contains(400ms));
  type("step 13");
  EXPECT_TRUE(shows("The steps are 1 to 12"));
}

TEST_F(Solver, TheHeatMapComesFirstUnlessTheFindingIsAboutArrivals) {
  EXPECT_TRUE(find<QWidget>("heat map").isVisible());
  click_tab("Ranks");
  workspace().open_all_rows(false);
  click_bar("Ranks", report::chart_of_ranks(index(), workspace().scope(), {}), 1,
            [this] { return view().opened.contains(scene::ProcessId(1)); });
  restart();
  open(barrier_run());
  EXPECT_TRUE(find<QWidget>("arrival curve").isVisible());
}

TEST_F(Solver, TheCallTreeCoversTheStepAndComparesTwoRanks) {
  press("L");
  click_tab("Call tree");
  auto& tree = find<QTreeView>("call tree");
  const QAbstractItemModelTester tester(tree.model(),
                                        QAbstractItemModelTester::FailureReportingMode::Fatal);
  EXPECT_TRUE(tree_begins({"main › solve at app.c:5", "", "62 ms", "100%"}));
  click_button("Bottom up");
  EXPECT_TRUE(tree_begins({"~ smooth", "", "35 ms"}));
  QTest::mouseClick(tree.viewport(), Qt::LeftButton, {},
                    tree.visualRect(tree.model()->index(0, 0)).center());
  EXPECT_EQ(view().function, "smooth");
  click_button("Two ranks");
  EXPECT_TRUE(tree_begins({"~ smooth", "", "10 ms", "60 ms", "+50 ms", "+50 ms"}));
}

TEST_F(Solver, OneKeyDrawsTheChainBehindAWaitAndKeepsAllOfItInView) {
  workspace().show_range({45ms, 50ms});
  click(on_calls(0, 48ms));
  press("Y");
  EXPECT_TRUE(
      eventually([this] { return shows("Rank 1 spent 20 ms longer outside MPI, in smooth"); }));
  EXPECT_TRUE(view().time.contains(21ms) && view().time.contains(51ms));
  EXPECT_TRUE(view().opened.contains(scene::ProcessId(1)));

  click(on_calls(1, 51500us));
  press("Y");
  EXPECT_TRUE(eventually(
      [this] { return window_->statusBar()->currentMessage().contains("shows no wait"); }));
  press("Esc");
  EXPECT_FALSE(view().chain);
}

TEST_F(Solver, AFindingOpensOnItsTypicalInstanceAndGoesOnToTheWorst) {
  press("N");
  EXPECT_TRUE(shows("Gain: about") && shows("Typical, in step"));
  QTest::mouseClick(&find<QToolButton>("next instance"), Qt::LeftButton);
  settle();
  EXPECT_TRUE(shows("Worst, in step 8 (2 of"));
  EXPECT_TRUE(view().time.contains(step(8).middle()));
  press("I");
  EXPECT_TRUE(shows("Next worst"));
  press("Shift+I");
  EXPECT_EQ(&scene::instance_of(index(), view().evidence.value()),
            &index().analysis().findings.front().worst);
}

TEST_F(Solver, WhatIfOpensWithTheTableOfPredict) {
  click_tab("What if");
  const auto& table = find<QTableView>("From MPI_Init to MPI_Finalize");
  EXPECT_EQ(cell(table, 0, 2), "414 ms");
  EXPECT_EQ(cell(table, 2, 1), "--balanced");
  // The ranks smooth for 120 and 390 ms.
  EXPECT_EQ(cell(table, 2, 2), "279 ms");
}

TEST_F(Solver, EvidenceReadsAsSentences) {
  press("N");
  EXPECT_TRUE(shows("Rank 1 computes for 390 ms, and rank 0 for 120 ms. The same ranks are late"));
}

TEST_F(Solver, WhatIfMakesTheSelectedFunctionFaster) {
  click_tab("What if");
  click(on_calls(1, 35ms));
  // Rank 1 smooths for 390 ms, and the calls take 24.
  EXPECT_TRUE(eventually([this] {
    return shows("With smooth 2 times as fast, the run would take about 219 ms instead of 414 ms");
  }));
  EXPECT_TRUE(shows("landfall predict run --faster 'smooth=2'"));
  find<QCheckBox>("An ideal network").click();
  EXPECT_TRUE(eventually([this] { return shows("would take about 195 ms"); }));
}

TEST_F(Solver, TwoRunsOpenOnWhatChanged) {
  open_two();
  EXPECT_TRUE(shows("B takes 2.9 times as long as A"));
  const auto& changes = find<QTableView>("What changed most, per rank");
  EXPECT_EQ(cell(changes, 0, 0), "~ smooth");
  EXPECT_EQ(cell(changes, 0, 3), "+510 ms");
  ASSERT_TRUE(view().step);
  EXPECT_EQ(workspace().scope(1).length(), 92ms) << "a typical step, and not the slowest";
}

TEST(StepOfTheChange, IsOneOfTheFewThatHaveChangedAndNoneWithinNoise) {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    const std::size_t count = 3 + random() % 40;
    const std::size_t changed = random() % count;
    std::array<std::vector<TimeRange>, 3> ranges;
    std::array<scene::StepList, 3> runs;
    for (std::size_t run = 0; run < runs.size(); ++run) {
      for (model::Time end{}; ranges.at(run).size() < count; end = ranges.at(run).back().end) {
        const bool is_slow = run == 2 && ranges.at(run).size() == changed;
        ranges.at(run).push_back(
            {end, end + (is_slow ? 200ms : 10ms) + static_cast<int>(random() % 100) * 1us});
      }
      runs.at(run).ranges = ranges.at(run);
    }
    EXPECT_EQ(step_of_the_change(runs[0], runs[1]), std::nullopt);
    EXPECT_EQ(step_of_the_change(runs[0], runs[2]), changed);
    EXPECT_EQ(step_of_the_change(runs[2], runs[0]), changed);
  }
}

TEST_F(Solver, TwoRunsAreLinkedByStepByTimeOrNotAtAll) {
  open_two();
  type("step 10");
  EXPECT_EQ(workspace().scope(1), step(10, 1));
  workspace().show_range(step(4));
  EXPECT_EQ(workspace().view(1).time, step(4, 1));

  press("K");
  EXPECT_EQ(find<QComboBox>("link").currentText(), "Linked by time");
  EXPECT_EQ(workspace().view(1).time, step(4));
  EXPECT_EQ(layout().minimap_scale().range(), workspace().view(0).minimap.value());
  EXPECT_EQ(layout().minimap_scale().range(), workspace().view(1).minimap.value());

  press("K");
  workspace().show_range(step(6));
  EXPECT_EQ(workspace().view(1).time, step(4));
  press("Ctrl+Z");
  EXPECT_EQ(view().time, step(4));
}

TEST_F(Solver, AMeasuredRangeOutlastsAChangeOfTheLink) {
  open_two();
  type("step 10");
  workspace().measure(step(4));
  EXPECT_EQ(workspace().scope(1), step(4, 1));
  int changes = 0;
  const QObject listener;
  QObject::connect(&workspace(), &Workspace::scope_changed, &listener, [&changes] { ++changes; });
  press("K");
  EXPECT_EQ(workspace().scope(1), step(4));
  EXPECT_GT(changes, 0);
}

TEST_F(Solver, TheCallTreeOfTwoRunsComparesTheSameStep) {
  open_two();
  press("L");
  click_tab("Call tree");
  EXPECT_TRUE(tree_begins({"main › solve", "", "62 ms", "182 ms", "+120 ms"}));
}

TEST_F(Solver, TheCallTreeGoesBackFromTwoRunsToOne) {
  open_two();
  click_tab("Call tree");
  open(synthetic::solver_run());
  click_tab("Call tree");
  press("L");
  EXPECT_TRUE(tree_begins({"main › solve at app.c:5", "", "62 ms", "100%"}));
}

TEST_F(Solver, RunsThatAreLinkedByTimeAreComparedOverEqualTimes) {
  open_two();
  press("K");
  press("L");
  EXPECT_EQ(workspace().scope(1), step(8));
}

TEST_F(Solver, RunsWhoseStepsCountFromSomeLaterTimeAreLinkedByTime) {
  workspace().open(
      {workspace().document(), document_of(synthetic::solver_run(), Source{"part", {{5ms, 1s}}})});
  EXPECT_EQ(workspace().link(), Workspace::Link::by_time);
}

}  // namespace
}  // namespace landfall::viewer
