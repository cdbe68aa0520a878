// What the mouse, the keys and the buttons do to the timeline's rows.
#include <QContextMenuEvent>
#include <QMenu>
#include <QToolButton>

#include "tests/support/halo_run.hpp"
#include "tests/support/trace_builder.hpp"
#include "tests/viewer/window_test.hpp"

namespace landfall::viewer {
namespace {

using namespace std::chrono_literals;
using scene::ProcessId;

class RowsOfHosts : public WindowTest {
 protected:
  RowsOfHosts() { open(synthetic::halo_run(256, 12)); }

  QPoint name_of(int rank) {
    const scene::Layout layout = this->layout();
    const scene::Row& row = *layout.row_of(ProcessId(rank));
    return {40, qRound(row.top + row.height() / 2 - 0.5)};
  }

  void push(const QString& button) {
    QTest::mouseClick(&find<QToolButton>(button), Qt::LeftButton);
    settle();
  }

  void choose_at(QPoint point, const QString& text) {
    QContextMenuEvent event(QContextMenuEvent::Mouse, point, timeline().mapToGlobal(point));
    QApplication::sendEvent(&timeline(), &event);
    auto& menu = find<QMenu>("row menu");
    const QList<QAction*> actions = menu.findChildren<QAction*>();
    const auto found = std::ranges::find(actions, text, &QAction::text);
    ASSERT_NE(found, actions.end()) << text.toStdString();
    (*found)->trigger();
    menu.close();
    activate();
    settle();
  }
};

TEST_F(RowsOfHosts, AClickUnfoldsAHostAndFoldsItAgain) {
  EXPECT_EQ(layout().row_list().rows().size(), 4U);
  const QPoint host = name_of(0);
  hover(host);
  EXPECT_EQ(find<QWidget>("hover card").accessibleName(), "node0");
  click(host);
  EXPECT_EQ(layout().row_list().rows().size(), 4U + 64);
  click({40, qRound(layout().plot().top) + 4});
  EXPECT_EQ(layout().row_list().rows().size(), 4U);
}

TEST_F(RowsOfHosts, OneButtonShowsWhoCausesTheWaitingAndAnotherEachRank) {
  const QImage before = timeline().grab().toImage();
  push("Who causes the waiting");
  EXPECT_EQ(view().coloring, scene::Coloring::delays);
  EXPECT_NE(timeline().grab().toImage(), before);
  press("B");
  EXPECT_TRUE(find<QToolButton>("Calls").isChecked());
  EXPECT_EQ(timeline().grab().toImage(), before);
  push("Ranks");
  EXPECT_EQ(layout().row_list().rows().size(), 256U);
  press("H");
  EXPECT_TRUE(find<QToolButton>("Hosts").isChecked());
}

TEST_F(RowsOfHosts, TheWheelZoomsThemAroundThePointer) {
  push("Ranks");
  const QPoint pointer = name_of(128);
  const model::TimeRange time = view().time;
  wheel(pointer, 8, Qt::AltModifier);
  EXPECT_GE(layout().row_of(ProcessId(128))->height(), 8);
  EXPECT_NEAR(layout().row_at(pointer.y())->worst.index(), 128, 3);
  EXPECT_EQ(view().time, time);
  wheel(pointer, -20, Qt::ControlModifier);
  EXPECT_EQ(layout().scroll_limit(), 0);
  press("Shift+W");
  EXPECT_GT(layout().scroll_limit(), 0);
}

TEST_F(RowsOfHosts, TheMenuOfANameHidesSortsAndPins) {
  choose_at(name_of(0), "Hide node0");
  EXPECT_EQ(layout().row_list().hidden(), 64U);
  push("Ranks");
  choose_at(name_of(100), "Computing");
  choose_at(name_of(100), "Hide all but the first 16");
  const scene::Figures computing =
      scene::figures_of(index(), scene::Figure::computing, workspace().outline().working);
  const ProcessId busiest(std::max_element(computing.begin() + 64, computing.end()) -
                          computing.begin());
  ASSERT_EQ(layout().row_list().rows().size(), 16U);
  EXPECT_EQ(layout().row_list().rows().front().worst, busiest);

  choose_at(name_of(static_cast<int>(busiest.index())),
            QString("Pin rank %1").arg(busiest.index()));
  workspace().refresh({workspace().document()});
  EXPECT_EQ(view().rows.pinned, std::vector{busiest});
  push("Reset");
  EXPECT_EQ(view().rows, scene::RowChoice());
}

TEST_F(RowsOfHosts, AFindingsPinsGoWithIt) {
  press("N");
  EXPECT_GE(view().rows.pinned.size(), 2U);
  press("Esc");
  EXPECT_TRUE(view().rows.pinned.empty());
}

TEST_F(RowsOfHosts, YOnADeadlockDrawsItsCycle) {
  synthetic::TraceBuilder builder(2);
  builder[0].until(1ms).recv({.peer = 1}, model::never);
  builder[1].until(2ms).recv({.peer = 0}, model::never);
  open(builder.kill(60s));
  press("Y");
  ASSERT_TRUE(view().chain);
  EXPECT_TRUE(view().chain->is_cycle);
  EXPECT_EQ(view().chain->waits.links.size(), 2U);
}

}  // namespace
}  // namespace landfall::viewer
