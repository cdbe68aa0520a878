// What the mouse and the keys do to the timeline.
#include <QDialog>
#include <QLineEdit>

#include "scene/timeline.hpp"
#include "tests/support/halo_run.hpp"
#include "tests/viewer/window_test.hpp"

namespace landfall::viewer {
namespace {

using namespace model;
using namespace std::chrono_literals;
using scene::Item;

constexpr RequestRef second_receive{Rank(1), RequestId(1)};
constexpr CallRef first_barrier{Rank(1), CallId(5)};

double milliseconds(Duration duration) {
  return in_seconds(duration) * 1000;
}

class Timeline : public WindowTest {
 protected:
  Timeline() { open(barrier_run()); }

  QImage screen() { return timeline().grab().toImage(); }
};

TEST_F(Timeline, KeysZoomAtThePointerAndPan) {
  const QPoint pointer = on_calls(0, 15ms);
  const Duration before = view().time.length();
  hover(pointer);
  press("W, W");
  EXPECT_LT(view().time.length(), before * 0.6);
  EXPECT_NEAR(on_calls(0, 15ms).x(), pointer.x(), 1);

  const Time begin = view().time.begin;
  press("D");
  EXPECT_GT(view().time.begin, begin);
  press("A");
  EXPECT_EQ(view().time.begin, begin);
  press("S, S");
  EXPECT_NEAR(milliseconds(view().time.length()), milliseconds(before), 0.001);
}

TEST_F(Timeline, ControlWheelZoomsAtThePointer) {
  const QPoint pointer = on_calls(0, 25ms);
  wheel(pointer, 4, Qt::ControlModifier);
  EXPECT_LT(view().time.length(), 8ms);
  EXPECT_NEAR(on_calls(0, 25ms).x(), pointer.x(), 1);
}

TEST_F(Timeline, TheWheelScrollsRowsThatDoNotFit) {
  open(synthetic::halo_run(200, 2));
  command("A row for each rank");
  const TimeRange time = view().time;
  EXPECT_EQ(layout().scroll_limit(), 0);
  press("V");
  const int before = on_calls(20, 2ms).y();
  wheel({500, 200}, -2);
  EXPECT_LT(on_calls(20, 2ms).y(), before);
  EXPECT_EQ(view().time, time);
}

TEST_F(Timeline, ADragMeasuresAndFFitsItAndUndoGoesBack) {
  const TimeRange start = view().time;
  drag(on_calls(0, 18ms), on_calls(1, 12ms));
  ASSERT_TRUE(view().measured);
  EXPECT_NEAR(milliseconds(view().measured->begin), 12, 0.05);
  EXPECT_NEAR(milliseconds(view().measured->length()), 6, 0.05);
  press("F");
  EXPECT_EQ(view().time, *view().measured);
  press("Home");
  EXPECT_EQ(view().time, (TimeRange{0ms, 40ms}));
  press("Ctrl+Z");
  EXPECT_EQ(view().time, *view().measured);
  press("Ctrl+Z");
  EXPECT_EQ(view().time, start);
  press("Ctrl+Shift+Z");
  EXPECT_EQ(view().time, *view().measured);
  press("Esc");
  EXPECT_FALSE(view().measured);
}

TEST_F(Timeline, ADragStraightDownMeasuresNothing) {
  drag(on_calls(0, 18ms), on_calls(1, 18ms));
  EXPECT_FALSE(view().measured);
}

TEST_F(Timeline, AShiftDragCarriesTheTimeUnderThePointer) {
  const QPoint target = on_calls(0, 15ms) + QPoint(120, 0);
  drag(on_calls(0, 15ms), target, Qt::ShiftModifier);
  EXPECT_NEAR(on_calls(0, 15ms).x(), target.x(), 1);
  EXPECT_FALSE(view().measured);
}

TEST_F(Timeline, AClickOnTheMinimapCentresTheViewThere) {
  workspace().show_range({10ms, 12ms});
  const scene::Layout layout = this->layout();
  click({qRound(layout.minimap_scale().x_of(30ms)), qRound(layout.minimap().middle().y)});
  EXPECT_NEAR(milliseconds(view().time.begin), 29, 0.05);
  EXPECT_EQ(view().time.length(), 2ms);
}

TEST_F(Timeline, AClickSelectsAndADoubleClickFits) {
  click(on_calls(1, 16ms));
  EXPECT_EQ(view().selected, Item(first_barrier));
  EXPECT_TRUE(shows("MPI_Barrier on rank 1"));
  QTest::mouseDClick(&timeline(), Qt::LeftButton, {}, on_calls(1, 16ms));
  QTest::mouseRelease(&timeline(), Qt::LeftButton);  // QTest leaves the button down.
  settle();
  EXPECT_NEAR(milliseconds(view().time.length()), 7.2, 0.05);
}

TEST_F(Timeline, AClickOnARanksNameClosesAndOpensIt) {
  const QPoint name(40, on_calls(1, 15ms).y());
  click(name);
  EXPECT_FALSE(view().opened.contains(scene::ProcessId(1)));
  click(name);
  EXPECT_TRUE(view().opened.contains(scene::ProcessId(1)));
}

TEST_F(Timeline, HoveringOverARequestDescribesIt) {
  hover(on_lane(second_receive, 12ms));
  EXPECT_EQ(find<QWidget>("hover card").accessibleName().toStdString(),
            "Receive of 2 MB, rank 0 → 1, tag 1");
}

TEST_F(Timeline, BracketsFollowAMessage) {
  click(on_lane(second_receive, 12ms));
  press("[");
  EXPECT_EQ(view().selected, Item(RequestRef{Rank(0), RequestId(1)}));
  press("]");
  EXPECT_EQ(view().selected, Item(second_receive));
  press("]");
  EXPECT_TRUE(shows("MPI_Waitall on rank 1"));
  press(",");
  EXPECT_EQ(view().selected, Item(first_barrier));
}

TEST_F(Timeline, SlashSearchesAndItsLettersAreNoCommands) {
  const TimeRange before = view().time;
  press("/");
  QTest::keyClicks(&find<QLineEdit>("search"), "waitall");
  EXPECT_EQ(view().time, before);
  press("Return");
  EXPECT_TRUE(eventually([this] { return shows("1 of 4"); }));
  EXPECT_EQ(view().selected, Item(CallRef{Rank(0), CallId(6)}));
  press("Shift+Return");
  EXPECT_TRUE(eventually([this] { return shows("4 of 4"); }));
  press("Esc");
  EXPECT_TRUE(timeline().hasFocus());
}

TEST_F(Timeline, EachSwitchChangesThePictureAndChangesItBack) {
  const QImage before = screen();
  for (const char* const key : {"R", "M", "C", "T", "E"}) {
    press(key);
    EXPECT_NE(screen(), before) << key;
    press(key);
    EXPECT_EQ(screen(), before) << key;
  }
}

TEST_F(Timeline, PaintsACallInItsFamilysColour) {
  press("M");
  EXPECT_EQ(screen().pixel(on_calls(1, 16800us)),
            workspace().theme().of(scene::Category::collective).argb);
  EXPECT_EQ(screen().pixel(on_calls(1, 17500us)), workspace().theme().compute.argb);
}

TEST_F(Timeline, ADraftGivesWayToTheFinishedFrame) {
  open(synthetic::halo_run(200, 400));
  scene::Surface surface = layout().surface();
  surface.draft = true;
  ASSERT_TRUE(scene::draft_is_coarser({index(), view(), surface}));
  ScenePainter painter;
  const QImage draft = painter.paint(scene::draw_timeline({index(), view(), surface}), 1);
  const QImage finished = painter.paint(timeline().snapshot()({}), 1);
  EXPECT_NE(draft, finished);
  EXPECT_TRUE(eventually([&] { return screen().convertToFormat(finished.format()) == finished; }));
}

TEST_F(Timeline, PaintsInDevicePixelsOnASharpScreen) {
  scene::Surface surface = layout().surface();
  surface.pixel_ratio = 2;
  ScenePainter painter;
  const QImage image = painter.paint(scene::draw_timeline({index(), view(), surface}), 2);
  EXPECT_EQ(image.size(), timeline().size() * 2);
  EXPECT_EQ(image.pixel(on_calls(0, 16800us) * 2),
            workspace().theme().of(scene::Category::collective).argb);
}

TEST_F(Timeline, TwoRunsShareALegendOnlyIfTheirColoursAgree) {
  const DocumentPtr first = workspace().document();
  workspace().open({first, first});
  EXPECT_FALSE(layout().surface().legend);
  workspace().open({first, document_of(Trace(), Source{"empty"})});
  EXPECT_TRUE(layout().surface().legend);
}

TEST_F(Timeline, AQuestionMarkListsTheKeys) {
  press("?");
  EXPECT_EQ(find<QDialog>().windowTitle(), "Keys");
  EXPECT_TRUE(shows("Follow the message back"));
  EXPECT_TRUE(shows("Ctrl+wheel"));
}

}  // namespace
}  // namespace landfall::viewer
