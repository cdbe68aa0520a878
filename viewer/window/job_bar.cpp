#include "viewer/window/job_bar.hpp"

#include <QBoxLayout>
#include <QElapsedTimer>
#include <QLabel>
#include <QTime>
#include <QToolButton>

#include "model/wording.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/panels/controls.hpp"
#include "viewer/panels/panel.hpp"

namespace landfall::viewer {
namespace {

using query::JobState;

/// Each refresh reads all of the journals. Refreshing takes at most a quarter of the time, so that
/// a large job's file system and the login node stay usable.
constexpr int least_milliseconds_between_refreshes = 2000;
constexpr int pauses_per_reading = 3;
/// What is shown of the end, unless the user has zoomed in.
constexpr model::Duration first_length_of_end = std::chrono::seconds(10);

bool is_live(const Document& document) {
  return document.outline.job == JobState::running ||
         document.outline.job == JobState::undetermined;
}

}  // namespace

JobBar::JobBar(Workspace& workspace)
    : workspace_(workspace),
      text_(make_label({}, "warning")),
      follow_(make_button("Follow its end", "Read the job again as it grows, and show its end")),
      reading_([this](const Job::Failure& failure) {
        set_following(false);
        workspace_.as_notice()(failure);
        text_->setText("The job could not be read again: " + failure.cause);
      }) {
  follow_->setCheckable(true);
  auto* const box = new QHBoxLayout(this);
  box->setContentsMargins(8, 3, 8, 3);
  box->addWidget(text_, 1);
  box->addWidget(follow_);
  hide();
  pause_.setSingleShot(true);
  connect(&pause_, &QTimer::timeout, this, &JobBar::read_again);
  connect(follow_, &QToolButton::toggled, this, &JobBar::start_or_stop);
  connect(&workspace, &Workspace::documents_changed, this, &JobBar::follow_documents);
  connect(&workspace, &Workspace::view_changed, this, &JobBar::watch_view);
}

void JobBar::set_following(bool follows) {
  follow_->setChecked(follows && (workspace_.runs() == 0 || has_live_job()));
}

bool JobBar::is_following() const {
  return follow_->isChecked();
}

bool JobBar::has_live_job() const {
  for (std::size_t run = 0; run < workspace_.runs(); ++run) {
    if (is_live(*workspace_.document(run))) {
      return true;
    }
  }
  return false;
}

void JobBar::follow_documents() {
  reading_.cancel();
  end_shown_.reset();
  if (std::exchange(described_, workspace_.document()).lock() != workspace_.document()) {
    read_at_ = QTime::currentTime().toString();
  }
  if (is_following() && workspace_.is_analysed()) {
    // Deferred, because the workspace sets the view after this signal.
    QTimer::singleShot(0, this, &JobBar::show_end);
    const auto reading = static_cast<int>(last_reading_.count());
    pause_.start(std::max(least_milliseconds_between_refreshes, pauses_per_reading * reading));
  }
  update_text();
}

void JobBar::start_or_stop() {
  reading_.cancel();
  pause_.stop();
  end_shown_.reset();
  length_of_view_ = first_length_of_end;
  if (workspace_.runs() == 0) {
    return;
  }
  if (is_following()) {
    const model::TimeRange view = workspace_.view().time;
    const model::TimeRange working = workspace_.outline().working;
    if (view.overlap(working) < working.length()) {
      length_of_view_ = view.length();
    }
    workspace_.clear();
    show_end();
    read_again();
  }
  update_text();
}

void JobBar::read_again() {
  if (!workspace_.is_analysed()) {
    return;
  }
  std::vector<DocumentPtr> documents;
  for (std::size_t run = 0; run < workspace_.runs(); ++run) {
    documents.push_back(workspace_.document(run));
  }
  reading_.start([this, documents](const model::Progress& progress) mutable {
    QElapsedTimer timer;
    timer.start();
    for (DocumentPtr& document : documents) {
      if (is_live(*document)) {
        document =
            std::make_shared<Document>(document->source, query::open_session(document->source),
                                       query::GetOutline{.waits_for_analysis = true}, progress);
      }
    }
    return [this, documents, time = std::chrono::milliseconds(timer.elapsed())] {
      last_reading_ = time;
      workspace_.refresh(documents);
    };
  });
}

void JobBar::show_end() {
  if (!is_following()) {
    return;
  }
  if (workspace_.document()->source.name() == live_trace_) {
    const model::TimeRange all = workspace_.outline().bounds;
    workspace_.show_range({std::max(all.begin, all.end - length_of_view_), all.end},
                          Workspace::Move::nudge);
    end_shown_ = workspace_.view().time;
  }
  set_following(has_live_job());
}

void JobBar::watch_view() {
  if (!end_shown_) {
    return;
  }
  const scene::View& view = workspace_.view();
  const bool has_zoomed = view.time.length() != end_shown_->length();
  if (scene::is_something(view.selected) || view.measured || view.evidence || view.step ||
      (view.time != end_shown_ && !has_zoomed)) {
    set_following(false);
  } else if (has_zoomed) {
    length_of_view_ = view.time.length();
    end_shown_ = view.time;
  }
}

void JobBar::update_text() {
  const Document& document = *workspace_.document();
  live_trace_ = is_live(document) ? document.source.name() : live_trace_;
  setVisible(document.source.name() == live_trace_);
  follow_->setVisible(is_live(document));
  const QString length = shown(model::format_duration(document.outline.bounds.end));
  const QString look = QString(" Its record reaches %1, as read at %2.").arg(length, read_at_) +
                       (is_following() ? " A pan or a selection stops following." : "");
  switch (document.outline.job) {
    case JobState::running:
      return text_->setText("The job is still running." + look);
    case JobState::undetermined:
      return text_->setText("The job may still be running: this host cannot tell." + look);
    case JobState::unfinished:
      return text_->setText("The job has ended, and its record is incomplete. It reaches " +
                            length + '.');
    case JobState::finished:
      return text_->setText("The job has ended after " + length + '.');
  }
}

}  // namespace landfall::viewer
