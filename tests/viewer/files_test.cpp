// Opening, reloading and saving real files, and what is remembered.
#include <QJsonDocument>
#include <QJsonObject>
#include <QLineEdit>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>
#include <QXmlStreamReader>
#include <thread>

#include "tests/viewer/window_test.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/panels/chart.hpp"

namespace landfall::viewer {
namespace {

using namespace std::chrono_literals;

void wait_for_stop(const model::Progress& progress) {
  while (!progress.stop.stop_requested()) {
    std::this_thread::sleep_for(1ms);
  }
}

class FileCommands : public WindowTest {
 protected:
  void type_into_dialog(const QString& path) {
    auto& name = find<QLineEdit>("fileNameEdit");
    name.setText(path);
    QTest::keyClick(&name, Qt::Key_Return);
    ASSERT_EQ(QApplication::activeModalWidget(), nullptr);
  }

  /// Types `path` into the dialog that `keys` open, and waits for the work that follows.
  void choose_file(const char* keys, const QString& path) {
    press(keys);
    type_into_dialog(path);
    finish();
  }

  /// Returns once all earlier work of `job` has ended, and has had its chance to deliver.
  static void drain(Job& job) {
    job.start([](const model::Progress& /*progress*/) { return [] {}; });
    ASSERT_TRUE(eventually([&job] { return !job.busy(); }));
  }

  void finish() {
    Files& files = window_->files();
    ASSERT_TRUE(eventually([&] { return !files.loading().busy() && !files.saving().busy(); }));
    if (QApplication::activeModalWidget() == nullptr) {
      activate();
    }
  }

  QByteArray contents_of(const QString& name) {
    QFile file(folder_.filePath(name));
    return file.open(QFile::ReadOnly) ? file.readAll() : QByteArray();
  }
};

TEST_F(FileCommands, OpenByDialogAndThenFromTheRecentList) {
  choose_file("Ctrl+Shift+O", write_archive("first") + "/traces.otf2");
  ASSERT_EQ(workspace().runs(), 1U);
  EXPECT_TRUE(window_->windowTitle().startsWith("first"));
  EXPECT_TRUE(shows("completion times: reported"));

  restart();
  for (QPushButton* const button : window_->findChildren<QPushButton*>()) {
    if (button->text().endsWith("first/traces.otf2")) {
      QTest::mouseClick(button, Qt::LeftButton);
    }
  }
  finish();
  EXPECT_EQ(workspace().runs(), 1U);
}

TEST_F(FileCommands, TwoDroppedFoldersAreCompared) {
  QMimeData data;
  data.setUrls(
      {QUrl::fromLocalFile(write_archive("a")), QUrl::fromLocalFile(write_archive("b", 10))});
  QDragEnterEvent enter({300, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
  QDropEvent drop({300, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
  QApplication::sendEvent(window_.get(), &enter);
  QApplication::sendEvent(window_.get(), &drop);
  finish();
  EXPECT_TRUE(eventually([this] { return shows("B takes 2.0 times as long as A"); }));
}

TEST_F(FileCommands, ASecondRunIsChosenAsAFolderOrAsAnAnchorFile) {
  choose_file("Ctrl+O", write_archive("a"));
  choose_file("Ctrl+M", write_archive("b", 10));
  EXPECT_TRUE(eventually([this] { return shows("B takes 2.0 times as long as A"); }));
  choose_file("Ctrl+Shift+M", write_archive("c", 15) + "/traces.otf2");
  EXPECT_TRUE(eventually([this] { return shows("B takes 3.0 times as long as A"); }));
}

TEST_F(FileCommands, ABadFileGetsADialogAndTheOpenTraceStays) {
  open(barrier_run());
  const DocumentPtr before = workspace().document();
  QFile bad(folder_.filePath("<b>bad.otf2"));
  ASSERT_TRUE(bad.open(QFile::WriteOnly));
  choose_file("Ctrl+Shift+O", bad.fileName());
  EXPECT_TRUE(find<QMessageBox>().text().contains(bad.fileName()));
  EXPECT_EQ(find<QMessageBox>().textFormat(), Qt::PlainText);
  EXPECT_EQ(workspace().document(), before);
}

TEST_F(FileCommands, ReloadReadsTheNewTraceAndKeepsTheZoom) {
  choose_file("Ctrl+O", write_archive("run"));
  workspace().show_range({10ms, 20ms});
  write_archive("run", 8);
  press("F5");
  finish();
  EXPECT_EQ(workspace().outline().bounds.end, 80ms);
  EXPECT_EQ(view().time, (model::TimeRange{10ms, 20ms}));
}

TEST_F(FileCommands, TheWindowAnswersWhileLoadingAndCancelStopsIt) {
  open(barrier_run());
  window_->files().loading().start([](const model::Progress& progress) -> Job::Delivery {
    progress.step("Reading events", 0.5);
    wait_for_stop(progress);
    return [] { FAIL() << "a cancelled job delivered"; };
  });
  ASSERT_TRUE(eventually([this] { return shows("Reading events"); }));
  QTest::keySequence(window_->windowHandle(), QKeySequence("Home"));
  EXPECT_EQ(view().time.length(), 40ms);
  EXPECT_TRUE(eventually([this] { return timeline().settled(); }));
  QTest::mouseClick(&find<QPushButton>("cancel Opening"), Qt::LeftButton);
  EXPECT_FALSE(shows("Reading events"));
  drain(window_->files().loading());
}

TEST_F(FileCommands, SaveThePictureAndTheSummary) {
  open(barrier_run());
  choose_file("Ctrl+S", folder_.filePath("picture"));
  EXPECT_EQ(QImage::fromData(contents_of("picture.png")).convertToFormat(QImage::Format_RGB32),
            timeline().grab().toImage().convertToFormat(QImage::Format_RGB32));

  choose_file("Ctrl+S", folder_.filePath("picture.svg"));
  QXmlStreamReader svg(contents_of("picture.svg"));
  ASSERT_TRUE(svg.readNextStartElement());
  EXPECT_TRUE(svg.readElementText(QXmlStreamReader::IncludeChildElements).contains("MPI_Barrier"));
  EXPECT_FALSE(svg.hasError());

  choose_file("Ctrl+E", folder_.filePath("summary.json"));
  const QJsonDocument summary = QJsonDocument::fromJson(contents_of("summary.json"));
  EXPECT_EQ(summary["messages"]["matched"].toInt(), 8);
}

TEST_F(FileCommands, EveryChartIsSavedAsItIsShown) {
  open(barrier_run());
  for (const QString panel : {"Heat map", "Ranks", "Steps", "Matrix", "Arrivals", "Sizes"}) {
    click_tab(panel);
    click_button("Save…");
    type_into_dialog(folder_.filePath(panel + ".png"));
    finish();
    const QImage seen =
        window_->findChild<QWidget*>(panel + " panel")->findChild<Chart*>()->grab().toImage();
    EXPECT_EQ(QImage::fromData(contents_of(panel + ".png")).convertToFormat(seen.format()), seen)
        << panel.toStdString();
  }
  choose_file("Ctrl+Shift+S", folder_.filePath("sizes.SVG"));
  EXPECT_TRUE(contents_of("sizes.SVG").contains("<svg"));
}

TEST_F(FileCommands, APictureOfAnyOtherNameIsRefused) {
  open(barrier_run());
  choose_file("Ctrl+S", folder_.filePath("fig.pdf"));
  EXPECT_TRUE(find<QMessageBox>().text().contains("fig.pdf"));
  EXPECT_FALSE(QFile::exists(folder_.filePath("fig.pdf")));
}

TEST_F(FileCommands, ACancelledSaveLeavesNoFile) {
  open(barrier_run());
  const auto drawing = std::make_shared<std::atomic<bool>>(false);
  window_->files().ask_to_save_picture(
      [drawing](const model::Progress& progress) {
        *drawing = true;
        wait_for_stop(progress);
        return scene::Scene{{10, 10}};
      },
      "Save");
  type_into_dialog(folder_.filePath("picture.png"));
  ASSERT_TRUE(eventually([&] { return drawing->load(); }));
  QTest::mouseClick(&find<QPushButton>("cancel Saving"), Qt::LeftButton);
  drain(window_->files().saving());
  EXPECT_FALSE(QFile::exists(folder_.filePath("picture.png")));
}

TEST_F(FileCommands, TheThemeIsRemembered) {
  press("T");
  restart();
  EXPECT_EQ(&workspace().theme(), &scene::dark_theme());
}

}  // namespace
}  // namespace landfall::viewer
