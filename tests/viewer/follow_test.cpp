// A job that is still running, here and on another host.
#include <QAbstractButton>
#include <QStatusBar>

#include "tests/viewer/window_test.hpp"

namespace landfall::viewer {
namespace {

using namespace std::chrono_literals;

/// The parameter goes before the path. A link to one archive after another stands for the job.
class RunningJob : public WindowTest, public testing::WithParamInterface<const char*> {
 protected:
  RunningJob() { stand_in_for_ssh(); }

  void grow_to(int rounds, const QString& ending) {
    const QString archive = write_archive(QString::number(rounds), rounds, ending);
    QFile::remove(job_);
    ASSERT_TRUE(QFile::link(archive, job_));
  }

  void open_job() {
    window_->files().open_named(GetParam() + job_);
    settle();
  }

  bool is_following() { return find<QAbstractButton>("Follow its end").isChecked(); }

  QString job_ = folder_.filePath("job");
};

TEST_P(RunningJob, SaysSoAndIsFollowedUntilItEnds) {
  grow_to(5, "running");
  open_job();
  EXPECT_TRUE(shows("The job is still running. Its record reaches 50 ms"));
  workspace().show_range({10ms, 30ms});
  click_button("Follow its end");
  EXPECT_EQ(view().time, (model::TimeRange{30ms, 50ms}));

  grow_to(8, "running");
  EXPECT_TRUE(eventually([this] { return view().time == model::TimeRange{60ms, 80ms}; }));
  settle();
  grow_to(9, "finalized");
  EXPECT_TRUE(eventually([this] { return shows("The job has ended after 90 ms"); }));
  settle();
  EXPECT_EQ(view().time, (model::TimeRange{70ms, 90ms}));
}

TEST_P(RunningJob, AZoomKeepsFollowingAndAPanStopsIt) {
  grow_to(5, "undetermined");
  window_->follow_job();
  open_job();
  EXPECT_TRUE(shows("The job may still be running"));
  press("W");
  EXPECT_TRUE(is_following());
  press("A");
  EXPECT_FALSE(is_following());
}

TEST_P(RunningJob, OneThatHasEndedCannotBeFollowed) {
  grow_to(5, "finalized");
  open_job();
  press("End");
  EXPECT_FALSE(shows("The job "));
  EXPECT_EQ(window_->statusBar()->currentMessage(), "This job is not running.");
}

INSTANTIATE_TEST_SUITE_P(HereAndThere, RunningJob, testing::Values("", "cluster:"));

}  // namespace
}  // namespace landfall::viewer
