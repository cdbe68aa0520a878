// On a screen of 1280 x 720, no column is cut and no button is out of reach.
#include <QAbstractButton>
#include <QDockWidget>
#include <QHeaderView>
#include <QTableView>
#include <QTreeView>

#include "tests/support/halo_run.hpp"
#include "tests/support/sampled_run.hpp"
#include "tests/support/window_run.hpp"
#include "tests/viewer/window_test.hpp"

namespace landfall::viewer {
namespace {

class SmallScreen : public WindowTest {
 protected:
  SmallScreen() { window_->resize(1280, 720); }

  /// A cell's text may wrap, if its row is high enough for that.
  static void expect_whole_cells(const QAbstractItemView& view, const QHeaderView& header,
                                 int column) {
    const QFontMetrics metrics = view.fontMetrics();
    for (int row = 0; row < std::min(view.model()->rowCount(), 50); ++row) {
      const QModelIndex index = view.model()->index(row, column);
      const QString text = index.data().toString();
      const int lines = view.visualRect(index).height() / metrics.height();
      EXPECT_LE(metrics.horizontalAdvance(text), lines * header.sectionSize(column))
          << text.toStdString();
    }
  }

  void expect_whole_columns(const QAbstractItemView& view, const QHeaderView& header) {
    SCOPED_TRACE(view.objectName().toStdString());
    ++tables_seen_;
    EXPECT_LE(header.length(), view.viewport()->width());
    EXPECT_LE(view.mapTo(window_.get(), view.rect().topRight()).x(), dock("Findings").x());
    for (int column = 0; column < header.count(); ++column) {
      if (header.isSectionHidden(column)) {
        EXPECT_EQ(view.model()->index(0, column).data().toString(), "") << "column " << column;
      } else {
        expect_whole_cells(view, header, column);
        EXPECT_TRUE(header.isHidden() ||
                    header.sectionSizeHint(column) <= header.sectionSize(column))
            << "column " << column;
      }
    }
  }

  void expect_all_whole(const char* panel) {
    SCOPED_TRACE(panel);
    click_tab(panel);
    EXPECT_EQ(window_->size(), QSize(1280, 720));
    const QWidget& page = find<QWidget>(panel + QString(" panel"));
    for (const QTableView* const table : page.findChildren<QTableView*>()) {
      if (table->isVisible()) {
        expect_whole_columns(*table, *table->horizontalHeader());
      }
    }
    for (const QTreeView* const tree : page.findChildren<QTreeView*>()) {
      expect_whole_columns(*tree, *tree->header());
    }
    for (const QDockWidget* const one : window_->findChildren<QDockWidget*>()) {
      for (const auto* const button : one->isAncestorOf(&page)
                                          ? one->titleBarWidget()->findChildren<QAbstractButton*>()
                                          : QList<QAbstractButton*>()) {
        EXPECT_TRUE(!button->isVisible() || (button->visibleRegion() == button->rect() &&
                                             button->width() >= button->sizeHint().width()))
            << button->text().toStdString();
      }
    }
  }

  void expect_all_panels_whole() {
    press("N");
    press("Y");
    workspace().select(model::CallRef{model::Rank(1), model::CallId(2)});
    press("Home");
    for (const char* const panel :
         {"Heat map", "Ranks", "Steps", "Matrix", "Pairs", "Arrivals", "List", "Sizes", "Call tree",
          "Calls", "Selection", "Why", "Evidence", "What if", "Run"}) {
      expect_all_whole(panel);
    }
  }

  int tables_seen_ = 0;
};

TEST_F(SmallScreen, NoColumnIsCut) {
  for (model::Trace trace : {barrier_run(), synthetic::solver_run(), synthetic::window_run(1).trace,
                             synthetic::halo_run(70, 3, true)}) {
    open(std::move(trace));
    expect_all_panels_whole();
  }
  EXPECT_GT(tables_seen_, 4 * 8);
}

TEST_F(SmallScreen, ARowThatWouldHideTheNextRankOpensClosed) {
  open(synthetic::halo_run(2, 3, true));
  EXPECT_EQ(view().opened.size(), 2U);
  press("Z");
  workspace().open({document_of(synthetic::halo_run(2, 3, true), {"with less room"})});
  settle();
  EXPECT_FALSE(view().opened.contains(scene::ProcessId(0)));
  workspace().open_all_rows(true);
  settle();
  EXPECT_EQ(view().opened.size(), 2U);
}

TEST_F(SmallScreen, LongNamesAndSettingsWrap) {
  model::Trace trace = barrier_run();
  trace.run.settings["pml"] = std::string(200, 'x');
  for (model::Site& site : trace.definitions.sites) {
    site.function = std::string(90, 'f');
  }
  open(std::move(trace));
  workspace().select(model::CallRef{model::Rank(1), model::CallId(2)});
  for (const char* const panel : {"Calls", "Selection", "Run"}) {
    expect_all_whole(panel);
  }
}

TEST_F(SmallScreen, NoColumnOfTwoRunsIsCut) {
  workspace().open({document_of(synthetic::solver_run()),
                    document_of(synthetic::solver_run(3), Source{"slower"})});
  settle();
  expect_all_whole("Comparison");
  expect_all_whole("Call tree");
  EXPECT_GT(tables_seen_, 4);
}

}  // namespace
}  // namespace landfall::viewer
