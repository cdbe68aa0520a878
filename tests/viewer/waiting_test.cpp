// The window while replies are late or never come, and on a trace that lies on another host.
#include <QInputDialog>
#include <QPushButton>
#include <QTableView>
#include <csignal>
#include <thread>

#include "tests/support/halo_run.hpp"
#include "tests/viewer/window_test.hpp"

namespace landfall::viewer {
namespace {

using namespace std::chrono_literals;

/// Holds all replies back while it is shut.
class Gate : public query::Session {
 public:
  explicit Gate(model::Trace trace) : session_(query::session_on({"run"}, std::move(trace))) {}

  query::Reply answer(const query::Request& request, const model::Progress& progress) override {
    while (is_shut) {
      progress.step("Waiting", 0);
      std::this_thread::sleep_for(1ms);
    }
    return session_->answer(request, progress);
  }

  std::atomic<bool> is_shut = false;

 private:
  std::shared_ptr<query::Session> session_;
};

class LateReplies : public WindowTest {
 protected:
  LateReplies() {
    open(barrier_run());
    workspace().open({std::make_shared<Document>(Source{"run"}, gate_, query::GetOutline())});
    settle();
  }

  void press_without_waiting(const char* keys) {
    QTest::keySequence(window_->windowHandle(), QKeySequence(keys));
  }

  std::shared_ptr<Gate> gate_ = std::make_shared<Gate>(barrier_run());
};

TEST_F(LateReplies, AZoomStretchesTheLastFrameAtOnce) {
  press("M");
  gate_->is_shut = true;
  workspace().show_range({16ms, 18ms});
  const QImage stretched = timeline().grab().toImage();
  EXPECT_FALSE(timeline().shows_present_view());
  EXPECT_EQ(stretched.pixel(on_calls(1, 16800us)),
            workspace().theme().of(scene::Category::collective).argb);
  EXPECT_EQ(stretched.pixel(on_calls(1, 17500us)), workspace().theme().compute.argb);

  gate_->is_shut = false;
  settle();
  EXPECT_NE(timeline().grab().toImage(), stretched);
}

TEST_F(LateReplies, CommandsTakeEffectInTheirOrder) {
  gate_->is_shut = true;
  QTest::mouseClick(&timeline(), Qt::LeftButton, {}, on_calls(1, 16ms));
  press_without_waiting(".");
  EXPECT_FALSE(scene::is_something(view().selected));
  gate_->is_shut = false;
  settle();
  EXPECT_TRUE(shows("MPI_Waitall on rank 1"));
}

TEST_F(LateReplies, AReplyKeepsWhatTheUserHasChangedMeanwhile) {
  click(on_calls(1, 16ms));
  gate_->is_shut = true;
  press_without_waiting("F");
  press_without_waiting("C");
  gate_->is_shut = false;
  settle();
  EXPECT_LT(view().time.length(), 8ms);
  EXPECT_TRUE(view().critical_path);
}

TEST_F(LateReplies, AKeyThatIsHeldDownDoesNotRunOn) {
  click(on_calls(1, 10500us));
  gate_->is_shut = true;
  for (int repeat = 0; repeat < 30; ++repeat) {
    press_without_waiting(".");
  }
  gate_->is_shut = false;
  settle();
  EXPECT_EQ(view().selected, scene::Item(model::CallRef{model::Rank(1), model::CallId(5)}));
}

TEST_F(LateReplies, EscapeDropsTheCommandsThatStillWait) {
  gate_->is_shut = true;
  press_without_waiting("N");
  press_without_waiting("Esc");
  gate_->is_shut = false;
  settle();
  EXPECT_FALSE(view().evidence);
}

TEST_F(WindowTest, TheTimelineOfALargeRunComesBeforeItsAnalysisAndKeepsItsZoom) {
  const Source source{"large"};
  const auto session = query::session_on(source, synthetic::halo_run(50, 800));
  workspace().open({std::make_shared<Document>(source, session, query::GetOutline())});
  settle();
  ASSERT_FALSE(workspace().is_analysed());
  EXPECT_TRUE(shows("follow when the analysis has ended"));
  press("W, W");
  const model::TimeRange zoom = view().time;

  workspace().complete({std::make_shared<Document>(source, session, query::GetOutline{true})});
  settle();
  EXPECT_EQ(view().time, zoom);
  EXPECT_FALSE(shows("follow when the analysis has ended"));
  EXPECT_TRUE(shows("In the visible"));
}

class AnotherHost : public WindowTest {
 protected:
  AnotherHost() { stand_in_for_ssh(); }

  void open_named(const QString& name, Files::Place place = Files::Place::alone) {
    window_->files().open_named(name, place);
    settle();
  }

  void cut_the_connection() {
    QFile number(folder_.filePath("ssh.pid"));
    ASSERT_TRUE(number.open(QFile::ReadOnly));
    const pid_t process = number.readAll().trimmed().toInt();
    ASSERT_GT(process, 1);
    kill(process, SIGKILL);
  }

  QString archive_ = write_archive("it's $(a) run");
};

TEST_F(AnotherHost, ThePictureAndThePanelsAreTheLocalOnes) {
  const auto look = [this](const QString& name) {
    open_named(name);
    press("W, W, D");
    click({700, 110});
    click_tab("Calls");
    return std::pair(timeline().grab().toImage(), find<QTableView>("calls").grab().toImage());
  };
  EXPECT_EQ(look("cluster:" + archive_), look(archive_));
}

TEST_F(AnotherHost, ARunThereIsComparedWithOneHere) {
  open_named(archive_);
  open_named("cluster:" + write_archive("slower", 10), Files::Place::under_the_first);
  EXPECT_TRUE(shows("B takes 2.0 times as long as A"));
}

TEST_F(AnotherHost, AfterALostConnectionTheWindowStaysAndConnectsAgain) {
  open_named("flaky:" + archive_);
  cut_the_connection();
  workspace().show_range({10ms, 20ms});
  ASSERT_TRUE(eventually([this] { return shows("The connection to flaky is lost"); }));

  QTest::mouseClick(&find<QPushButton>("connect again"), Qt::LeftButton);
  settle();
  EXPECT_FALSE(shows("The connection to flaky is lost"));
  EXPECT_EQ(view().time, (model::TimeRange{10ms, 20ms}));
}

TEST_F(AnotherHost, TheWelcomePageRemembersTheHost) {
  open_named("me@cluster:" + archive_);
  restart();
  for (QPushButton* const button : window_->findChildren<QPushButton*>()) {
    if (button->text() == "Another trace on me@cluster…") {
      QTest::mouseClick(button, Qt::LeftButton);
    }
  }
  auto& dialog = find<QInputDialog>();
  EXPECT_EQ(dialog.textValue(), "me@cluster:" + archive_);
  dialog.accept();
  settle();
  EXPECT_TRUE(window_->windowTitle().startsWith("me@cluster:it's"));
}

}  // namespace
}  // namespace landfall::viewer
