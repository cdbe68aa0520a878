// The findings and the panels: they follow the range, and lead back to the timeline.
#include <QComboBox>
#include <QDockWidget>
#include <QHeaderView>
#include <QPlainTextEdit>
#include <QTableView>
#include <QTextBlock>

#include "report/findings/finding_text.hpp"
#include "tests/support/halo_run.hpp"
#include "tests/support/trace_builder.hpp"
#include "tests/support/window_run.hpp"
#include "tests/viewer/window_test.hpp"
#include "viewer/core/convert.hpp"

namespace landfall::viewer {
namespace {

using namespace model;
using namespace std::chrono_literals;
using scene::Item;

std::string cell(const QTableView& table, int row, int column) {
  return table.model()->index(row, column).data().toString().toStdString();
}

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
  click_tab("Messages");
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
  click_tab("Messages");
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

TEST_F(Panels, TheMatrixLeadsToAPairsFirstMessage) {
  click_tab("Matrix");
  EXPECT_EQ(cell(find<QTableView>("pairs"), 0, 3), "30 MB");
  auto& chart = find<QWidget>("Matrix chart");
  QTest::mouseClick(&chart, Qt::LeftButton, {}, {92 + (chart.height() - 46) * 3 / 4, 45});
  EXPECT_TRUE(comes_to_select(receive(0)));
}

TEST_F(Panels, TheMatrixShowsOneSidedTrafficWhenAsked) {
  open(synthetic::window_run(1).trace);
  click_tab("Matrix");
  auto& pairs = find<QTableView>("pairs");
  EXPECT_EQ(pairs.model()->rowCount(), 0);
  QTest::keyClick(&find<QComboBox>("kind of traffic"), Qt::Key_Down);
  EXPECT_TRUE(eventually([&] { return pairs.model()->rowCount() > 0; }));
  EXPECT_EQ(pairs.model()->headerData(2, Qt::Horizontal).toString(), "Transfers");
}

TEST_F(Panels, TheSizesLeadToAMessageOfThatSize) {
  click_tab("Sizes");
  QTest::mouseClick(&find<QWidget>("Sizes chart"), Qt::LeftButton, {}, {300, 80});
  EXPECT_TRUE(comes_to_select(receive(2)));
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

TEST_F(Panels, TheSelectionShowsItsSourceLine) {
  QFile source(folder_.filePath("app.c"));
  ASSERT_TRUE(source.open(QFile::WriteOnly));
  source.write(QByteArray(57, '\n') + "MPI_Barrier(<b>);\n");
  source.close();
  Trace trace = barrier_run();
  for (Site& site : trace.definitions.sites) {
    site.file = source.fileName().toStdString();
  }
  open(std::move(trace));
  click(on_calls(1, 16ms));
  const auto* const text = window_->findChild<QPlainTextEdit*>("Selection source");
  ASSERT_TRUE(eventually([&] { return text->isVisible(); }));
  EXPECT_EQ(text->document()->findBlock(text->textCursor().position()).text().toStdString(),
            "   58  MPI_Barrier(<b>);");
}

TEST_F(Panels, WarningsAndNamesAreShownAsText) {
  Trace trace = barrier_run();
  trace.run.program = "<h1>app";
  trace.warnings.emplace_back("<img src=x> is cut\x1b");
  open(std::move(trace));
  EXPECT_TRUE(shows("<h1>app"));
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
