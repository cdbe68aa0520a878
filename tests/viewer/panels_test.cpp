// The findings and the panels: they follow the range, and lead back to the timeline.
#include <QAbstractButton>
#include <QDockWidget>
#include <QHeaderView>
#include <QTableView>

#include "report/findings/finding_text.hpp"
#include "tests/support/halo_run.hpp"
#include "tests/support/trace_builder.hpp"
#include "tests/support/window_run.hpp"
#include "tests/viewer/window_test.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/panels/chart.hpp"

namespace landfall::viewer {
namespace {

using namespace model;
using namespace std::chrono_literals;
using scene::Item;

void click_header(QTableView& table, int column) {
  QHeaderView& header = *table.horizontalHeader();
  const int x = header.sectionViewportPosition(column) + header.sectionSize(column) / 2;
  QTest::mouseClick(header.viewport(), Qt::LeftButton, {}, {x, header.height() / 2});
}

Item receive(int number) {
  return RequestRef{Rank(1), RequestId(number)};
}

class Panels : public WindowTest {
 protected:
  Panels() { open(barrier_run()); }

  bool comes_to_select(const Item& item) {
    return eventually([&] { return view().selected == item; });
  }
};

TEST_F(Panels, AFindingIsThereOnOpeningAndLeadsToItsTypicalInstance) {
  const analysis::findings::Finding& finding = index().analysis().findings.at(0);
  EXPECT_TRUE(shows(shown(report::text_of(index().trace(), finding).summary)));
  EXPECT_TRUE(shows("completion times: exact"));
  press("E");
  ASSERT_TRUE(view().opened.empty());

  QTest::mouseClick(&find<QFrame>("finding"), Qt::LeftButton);
  settle();
  EXPECT_EQ(view().evidence, scene::Evidence());
  EXPECT_EQ(view().time.overlap(finding.typical.range), finding.typical.range.length());
  EXPECT_LT(view().time.length(), finding.typical.range.length() * 1.5);
  EXPECT_TRUE(view().opened.contains(scene::ProcessId(1)));
  press("Esc");
  EXPECT_FALSE(view().evidence);
  press("N");
  EXPECT_EQ(view().evidence, scene::Evidence());
}

TEST_F(Panels, AKilledRunWithoutFindingsIsNotCalledHealthy) {
  synthetic::TraceBuilder builder(2);
  builder[0].barrier(1us);
  builder[1].barrier(1us);
  open(builder.kill(10ms));
  EXPECT_TRUE(eventually([this] { return shows("No findings in what was recorded"); }));
  EXPECT_TRUE(shows("of what was recorded of this incomplete run"));
}

TEST_F(Panels, HiddenFindingsLetGoOfATraceThatIsClosed) {
  press("F9");
  open(synthetic::halo_run(3, 1));
  EXPECT_TRUE(eventually([this] { return window_->findChildren<QFrame*>("finding").empty(); }));
}

TEST_F(Panels, CallsFollowTheSelectedRangeAndSortAndLeadToTheLongest) {
  drag(on_calls(0, 20500us), on_calls(0, 29ms));
  click_tab("Calls");
  auto& table = find<QTableView>("calls");
  EXPECT_EQ(cell(table, 0, 0), "MPI_Barrier");
  EXPECT_EQ(cell(table, 0, 2), "2");
  EXPECT_EQ(cell(table, 0, 3), "12 ms");
  click_header(table, 0);
  click_header(table, 0);
  EXPECT_EQ(cell(table, 0, 0), "MPI_Waitall");
  click_row(table, 0);
  EXPECT_EQ(scene::range_of(index(), view().selected), (TimeRange{27ms, 27100us}));
}

TEST_F(Panels, MessagesSortByNumberNotByText) {
  click_tab("List");
  ASSERT_TRUE(eventually([this] { return shows("8 messages in this range"); }));
  auto& table = find<QTableView>("messages");
  constexpr int reported_later = 7;
  click_header(table, reported_later);
  EXPECT_EQ(cell(table, 0, reported_later), "2.1 ms");
  EXPECT_EQ(cell(table, 0, 8), "inside MPI_Barrier (app.c:58)");
  click_row(table, 0);
  EXPECT_EQ(view().selected, receive(3));
}

TEST_F(Panels, OfVeryManyMessagesThoseThatSortFirstAreListed) {
  open(synthetic::halo_run(100, 40));
  click_tab("List");
  ASSERT_TRUE(eventually(
      [this] { return shows("8,000 messages in this range; these are the first 5,000"); }));
  auto& table = find<QTableView>("messages");
  click_header(table, 1);
  click_header(table, 1);
  EXPECT_TRUE(eventually([&] { return cell(table, 0, 1) == "99" && cell(table, 79, 1) == "99"; }));
}

TEST_F(Panels, TheArrivalCurveLeadsToTheReceiveUnderThePointer) {
  auto& curve = find<QWidget>("arrival curve");
  QTest::mouseClick(&curve, Qt::LeftButton, {}, {on_calls(1, 23ms).x(), 80});
  EXPECT_TRUE(comes_to_select(receive(5)));
}

TEST_F(Panels, ACellOfTheMatrixLeadsToItsMessages) {
  open(synthetic::halo_run(4, 3));
  click_tab("Matrix");
  auto& chart = find<QWidget>("Matrix chart");
  QTest::mouseClick(&chart, Qt::LeftButton, {}, {chart.width() * 3 / 8, chart.height() / 4});
  const auto& table = find<QTableView>("messages");
  settle();
  ASSERT_EQ(table.model()->rowCount(), 3);
  EXPECT_EQ(cell(table, 2, 0) + " to " + cell(table, 2, 1), "0 to 1");
  click_button("Show all messages");
  EXPECT_EQ(table.model()->rowCount(), 24);
}

TEST_F(Panels, TheMatrixZoomsWithTheWheelAndADragDoesNotClick) {
  open(synthetic::halo_run(40, 2));
  click_tab("Matrix");
  auto& chart = find<QWidget>("Matrix chart");
  const QImage whole = chart.grab().toImage();
  const QPoint middle = chart.rect().center();
  QWheelEvent turn(middle, chart.mapToGlobal(middle), {}, {0, 360}, Qt::NoButton, {},
                   Qt::NoScrollPhase, false);
  QApplication::sendEvent(&chart, &turn);
  settle();
  const QImage zoomed = chart.grab().toImage();
  EXPECT_NE(zoomed, whole);

  QTest::mousePress(&chart, Qt::LeftButton, {}, middle);
  QTest::mouseMove(&chart, middle + QPoint(90, 30));
  QTest::mouseRelease(&chart, Qt::LeftButton, {}, middle + QPoint(90, 30));
  settle();
  EXPECT_TRUE(chart.isVisible());
  EXPECT_NE(chart.grab().toImage(), zoomed);
  click_button("Fit");
  EXPECT_EQ(chart.grab().toImage(), whole);
}

TEST_F(Panels, APairLeadsToItsMessages) {
  click_tab("Pairs");
  auto& pairs = find<QTableView>("pairs");
  EXPECT_EQ(cell(pairs, 0, 3), "30 MB");
  click_row(pairs, 0);
  EXPECT_TRUE(shows("rank 0 → rank 1"));
}

TEST_F(Panels, ThePairsShowOneSidedTrafficWhenAsked) {
  open(synthetic::window_run(1).trace);
  click_tab("Pairs");
  auto& pairs = find<QTableView>("pairs");
  EXPECT_EQ(pairs.model()->rowCount(), 0);
  click_button("One-sided");
  EXPECT_GT(pairs.model()->rowCount(), 0);
  EXPECT_EQ(pairs.model()->headerData(2, Qt::Horizontal).toString(), "Transfers");
}

TEST_F(Panels, TheSizesLeadToTheMessagesOfThatSize) {
  click_tab("Sizes");
  QTest::mouseClick(&find<QWidget>("Sizes chart"), Qt::LeftButton, {}, {300, 80});
  auto& table = find<QTableView>("messages");
  settle();
  EXPECT_EQ(table.model()->rowCount(), 2);
  click_row(table, 0);
  EXPECT_EQ(view().selected, receive(2));
}

TEST_F(Panels, ACellOfTheHeatMapLeadsToItsRankAndStep) {
  open(synthetic::halo_run(3, 9));
  click_tab("Heat map");
  auto& chart = find<QWidget>("heat map");
  QTest::mouseClick(&chart, Qt::LeftButton, {}, chart.rect().center());
  settle();
  EXPECT_EQ(view().selected, Item(scene::ProcessId(1)));
  EXPECT_EQ(view().step, 4U);
}

TEST_F(Panels, TheArrivalsOfASecondRunLieOverTheFirst) {
  workspace().open({workspace().document(), document_of(barrier_run(1ms), Source{"later"})});
  settle();
  click_tab("Arrivals");
  const scene::Scene picture = find<Chart>("arrival curve").snapshot()({});
  std::string labels;
  for (const scene::Shape& shape : picture.shapes) {
    const auto* const label = std::get_if<scene::Label>(&shape);
    labels += label != nullptr ? label->text : "";
  }
  EXPECT_NE(labels.find("A: run"), std::string::npos);
  EXPECT_NE(labels.find("B: later"), std::string::npos);
}

TEST_F(Panels, WhyListsTheCycleOfADeadlock) {
  synthetic::TraceBuilder builder(3);
  for (const int rank : {0, 1, 2}) {
    builder[rank].call("MPI_Init", 1ms).line(7).recv({(rank + 1) % 3}, never);
  }
  open(builder.kill(1s));
  press("Y");
  EXPECT_TRUE(shows("Deadlock: 3 ranks wait for each other in a cycle"));
  const auto& links = find<QTableView>("Why details");
  ASSERT_EQ(links.model()->rowCount(), 3);
  EXPECT_EQ(cell(links, 2, 0), "rank 2");
  EXPECT_EQ(cell(links, 2, 1), "waited at least 999 ms for rank 0 in MPI_Recv (app.c:7)  ›");
}

TEST_F(Panels, ThePlacementLeadsToARank) {
  open(synthetic::halo_run(200, 1));
  press("V");
  click_tab("Run");
  auto& table = find<QTableView>("placement");
  EXPECT_EQ(cell(table, 150, 1), "node2");
  click_row(table, 150);
  EXPECT_TRUE(layout().plot().contains(to_scene(on_calls(150, 1200us))));
}

TEST_F(Panels, CaveatsTakeOneLineUntilAskedForAndStayText) {
  Trace trace = barrier_run();
  trace.run.program = "<h1>app";
  trace.warnings.emplace_back("<img src=x> is cut\x1b");
  open(std::move(trace));
  EXPECT_TRUE(shows("<h1>app"));
  const auto& line = find<QAbstractButton>("caveats");
  EXPECT_LT(line.parentWidget()->height(), 2 * line.fontMetrics().height());
  EXPECT_FALSE(shows("<img src=x>"));
  click_button("caveats");
  EXPECT_TRUE(shows("<img src=x> is cut\\x1b"));
}

TEST_F(Panels, TwoRunsZoomTogetherFromTheEndOfInitAndAreCompared) {
  Trace later = barrier_run(100ms);
  later.run.settings["btl"] = "tcp";
  workspace().open({workspace().document(), document_of(std::move(later), Source{"later"})});
  settle();
  EXPECT_LT(timeline().y(), window_->timeline(1).y());
  EXPECT_TRUE(eventually([this] { return shows("B takes as long as A"); }));
  EXPECT_EQ(cell(find<QTableView>("Settings that differ"), 0, 2), "tcp");

  wheel(on_calls(0, 15ms), 3, Qt::ControlModifier);
  EXPECT_LT(workspace().view(0).time.length(), 10ms);
  EXPECT_EQ(workspace().view(1).time, scene::shifted(workspace().view(0).time, 100ms));
  click_row(find<QTableView>("Calls, per rank"), 0);
  EXPECT_EQ(dock("Findings").windowTitle(), "Findings in B");
  EXPECT_TRUE(std::holds_alternative<CallRef>(workspace().view(1).selected));
}

}  // namespace
}  // namespace landfall::viewer
