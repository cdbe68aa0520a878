// Arranging the panels, and what is remembered of that.
#include <QDockWidget>
#include <QSettings>
#include <QTabBar>
#include <QTableView>

#include "tests/viewer/window_test.hpp"

namespace landfall::viewer {
namespace {

using namespace std::chrono_literals;

class Docking : public WindowTest {
 protected:
  Docking() { open(barrier_run()); }

  void reopen() {
    restart();
    open(barrier_run());
  }

  bool is_stacked(const QString& title) {
    return window_->tabifiedDockWidgets(&dock("Load")).contains(&dock(title));
  }
};

TEST_F(Docking, APanelIsFloatedByItsTitleAndGoesOnFollowingTheTimeline) {
  click_tab("List");
  QTest::mouseDClick(&dock("Messages"), Qt::LeftButton, {}, {200, 8});
  ASSERT_TRUE(dock("Messages").isFloating());
  workspace().show_range({10ms, 20ms});
  EXPECT_TRUE(eventually([this] { return shows("4 messages in this range"); }));
}

TEST_F(Docking, TheLayoutIsRememberedUntilItIsReset) {
  window_->addDockWidget(Qt::LeftDockWidgetArea, &dock("Code"));
  dock("Traffic").setFloating(true);
  dock("Run").close();
  reopen();
  EXPECT_EQ(window_->dockWidgetArea(&dock("Code")), Qt::LeftDockWidgetArea);
  EXPECT_TRUE(dock("Traffic").isFloating() && dock("Traffic").isVisible());
  EXPECT_TRUE(dock("Run").isHidden());

  command("Reset the layout");
  for (const char* const title : {"Code", "Traffic", "Run"}) {
    EXPECT_TRUE(is_stacked(title) && dock(title).isVisible()) << title;
  }
}

TEST_F(Docking, AWindowThatOpenedNoTraceLeavesTheLayoutAlone) {
  dock("Run").close();
  restart();
  reopen();
  EXPECT_TRUE(dock("Run").isHidden());
  EXPECT_TRUE(dock("Code").isVisible());
}

TEST_F(Docking, F10HidesThePanelsAndBringsBackThoseThatWereOpen) {
  dock("Run").close();
  click_tab("Calls");
  const int height = timeline().height();
  press("F10");
  EXPECT_TRUE(eventually([&] { return timeline().height() > height; }));
  press("F10");
  EXPECT_TRUE(eventually([&] { return timeline().height() == height; }));
  EXPECT_TRUE(eventually([this] { return window_->findChild<QWidget*>("calls")->isVisible(); }));
  EXPECT_TRUE(dock("Run").isHidden());
  EXPECT_TRUE(dock("Comparison").isHidden());
}

TEST_F(Docking, APanelBehindAnotherIsFilledOnlyWhenItComesToTheFront) {
  click_tab("Arrivals");
  const QAbstractItemModel& calls = *window_->findChild<QTableView*>("calls")->model();
  EXPECT_EQ(calls.rowCount(), 0);
  click_tab("Calls");
  EXPECT_GT(calls.rowCount(), 0);
}

TEST_F(Docking, ANarrowPanelStacksItsParts) {
  window_->addDockWidget(Qt::RightDockWidgetArea, &dock("Run"));
  const auto& page = find<QWidget>("The run");
  const auto& ranks = find<QWidget>("placement");
  EXPECT_TRUE(
      eventually([&] { return ranks.mapToGlobal(QPoint()).y() > page.mapToGlobal(QPoint()).y(); }));
}

TEST_F(Docking, ANarrowDockKeepsAllItsButtonsInView) {
  QDockWidget& traffic = dock("Traffic");
  window_->addDockWidget(Qt::RightDockWidgetArea, &traffic);
  const auto& last = find<QWidget>("Save…");
  EXPECT_TRUE(eventually([&] { return last.visibleRegion() == last.rect(); }));
  EXPECT_LT(traffic.width(), window_->width() / 2);
}

TEST_F(Docking, ALayoutOfThirteenTabsGivesWayToTheSeven) {
  window_->close();
  QMainWindow released;
  for (const QString title : {"Findings", "Ranks", "Messages", "Matrix", "What if", "Run"}) {
    auto* const old = new QDockWidget(title);
    old->setObjectName(title + " dock");
    released.addDockWidget(Qt::LeftDockWidgetArea, old);
    old->hide();
  }
  window_.reset();
  QSettings().setValue("docks", released.saveState(2));
  reopen();
  EXPECT_EQ(find<QTabBar>().count(), 7);
  EXPECT_TRUE(is_stacked("Messages") && dock("Findings").isVisible());
}

TEST_F(Docking, ZEnlargesThePanelsAndUndoesThat) {
  const int height = dock("Messages").height();
  press("Z");
  EXPECT_TRUE(eventually([&] { return dock("Messages").height() > height + 100; }));
  press("Z");
  EXPECT_TRUE(eventually([&] { return dock("Messages").height() < height + 100; }));
}

TEST_F(Docking, TheComparisonIsThereOnlyWithTwoRuns) {
  workspace().open({workspace().document(), workspace().document()});
  EXPECT_TRUE(eventually([this] { return shows("B takes as long as A"); }));
  reopen();
  EXPECT_TRUE(dock("Comparison").isHidden());
}

}  // namespace
}  // namespace landfall::viewer
