// From any frame to its source, or to a sentence that says why there is none.
#include <QPlainTextEdit>
#include <QTableView>
#include <QTextBlock>
#include <QTreeView>

#include "tests/support/sampled_run.hpp"
#include "tests/viewer/window_test.hpp"

namespace landfall::viewer {
namespace {

using namespace std::chrono_literals;

class Sources : public WindowTest {
 protected:
  Sources() {
    QFile file(path_);
    EXPECT_TRUE(file.open(QFile::WriteOnly));
    for (int line = 1; line <= 45; ++line) {
      file.write("<b>line " + QByteArray::number(line) + '\n');
    }
  }

  /// The solver, whose lines are in the file above, unless `change` says otherwise.
  static model::Trace solver_in(const QString& file,
                                const std::function<void(model::Site&)>& change = {}) {
    model::Trace trace = synthetic::solver_run();
    for (model::Site& site : trace.definitions.sites) {
      site.file = file.toStdString();
      if (change) {
        change(site);
      }
    }
    return trace;
  }

  std::string marked(const QString& panel) {
    return find<QPlainTextEdit>(panel + " source").textCursor().block().text().toStdString();
  }

  void click_detail(const QString& panel, const std::string& text) {
    auto& table = find<QTableView>(panel + " details");
    for (int row = 0; row < table.model()->rowCount(); ++row) {
      if (cell(table, row, 1).starts_with(text) && cell(table, row, 1).ends_with("›")) {
        return click_row(table, row);
      }
    }
    FAIL() << "no link begins with " << text;
  }

  void select_a_wait(model::Trace trace) {
    open(std::move(trace));
    workspace().show_range({45ms, 50ms});
    click(on_calls(0, 48ms));
  }

  QString path_ = folder_.filePath("app.c");
};

TEST_F(Sources, EachFrameOfASelectedCallLeadsToItsLine) {
  for (const model::SiteKind kind : {model::SiteKind::native, model::SiteKind::python}) {
    select_a_wait(solver_in(path_, [kind](model::Site& site) { site.kind = kind; }));
    EXPECT_EQ(marked("Selection"), "   40  <b>line 40");
    click_detail("Selection", "solve");
    EXPECT_EQ(marked("Selection"), "   12  <b>line 12");
    click_detail("Selection", "main");
    EXPECT_EQ(marked("Selection"), "    5  <b>line 5");
  }
}

TEST_F(Sources, EachLinkOfAChainLeadsToItsLine) {
  select_a_wait(solver_in(path_));
  press("Y");
  EXPECT_EQ(marked("Why"), "   20  <b>line 20");
  click_detail("Why", "waited");
  EXPECT_EQ(marked("Why"), "   40  <b>line 40");
}

TEST_F(Sources, ABarOfTheFlameChartLeadsToItsLine) {
  open(solver_in(path_));
  press("L");
  const scene::Layout layout = this->layout();
  const scene::Band code = layout.bands_of(*layout.row_of(scene::ProcessId(1))).at(1);
  click({qRound(layout.scale().x_of(workspace().scope().middle())),
         qRound(level_box(code, 2).middle().y)});
  EXPECT_EQ(marked("Selection"), "   20  <b>line 20");
}

TEST_F(Sources, ARowOfTheCallTreeLeadsToEachOfItsFrames) {
  open(solver_in(path_));
  click_tab("Call tree");
  auto& tree = find<QTreeView>("call tree");
  QTest::mouseClick(tree.viewport(), Qt::LeftButton, {},
                    tree.visualRect(tree.model()->index(0, 0)).center());
  settle();
  EXPECT_EQ(marked("Call tree"), "   11  <b>line 11");
  click_button("Caller");
  EXPECT_EQ(marked("Call tree"), "    5  <b>line 5");
  click_button("close the source");
  EXPECT_FALSE(shows("main (app.c:5)"));
}

TEST_F(Sources, ASentenceSaysWhyThereIsNone) {
  select_a_wait(solver_in(""));
  EXPECT_TRUE(shows("There is no debug information for dot"));
  select_a_wait(solver_in("/gone/nowhere.c"));
  EXPECT_TRUE(shows("/gone/nowhere.c is not on this host"));
  select_a_wait(solver_in("<string>"));
  EXPECT_TRUE(shows("dot was run from <string>, which is no file"));
  select_a_wait(solver_in(folder_.path()));
  EXPECT_TRUE(shows("is no source file"));
  select_a_wait(solver_in(path_, [](model::Site& site) { site.line += 100; }));
  EXPECT_TRUE(shows("has only 45 lines, so line 140 is past its end"));
}

TEST_F(Sources, ATreeThatHasMovedIsFoundBesideTheTrace) {
  workspace().open({document_of(solver_in("/built/elsewhere/app.c"),
                                Source{folder_.filePath("traces.otf2").toStdString()})});
  workspace().select(model::CallRef{model::Rank(0), model::CallId(2)});
  click_tab("Selection");
  EXPECT_EQ(marked("Selection"), "   40  <b>line 40");
  EXPECT_TRUE(shows("The trace names /built/elsewhere/app.c"));
}

}  // namespace
}  // namespace landfall::viewer
