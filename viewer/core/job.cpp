#include "viewer/core/job.hpp"

#include <atomic>
#include <set>

#include "viewer/core/convert.hpp"

namespace landfall::viewer {
namespace {

std::set<Job*> busy_jobs;

}  // namespace

Job::Job(OnFailure on_failure) : on_failure_(std::move(on_failure)) {
  // Obsolete work ends before the next begins, so two traces are never half in memory.
  pool_.setMaxThreadCount(1);
}

Job::~Job() {
  busy_jobs.erase(this);
  stop_.request_stop();
  pool_.waitForDone();
}

void Job::start(Work work) {
  stop_.request_stop();
  stop_ = {};
  next_ = nullptr;
  pool_.clear();
  set_busy(true);
  pool_.start([this, work = std::move(work), stop = stop_.get_token()] { run(work, stop); });
}

void Job::start_next(Work work) {
  if (busy_) {
    next_ = std::move(work);
  } else {
    start(std::move(work));
  }
}

bool Job::is_any_busy() {
  return !busy_jobs.empty();
}

void Job::cancel_all() {
  for (Job* const job : std::set(busy_jobs)) {
    job->cancel();
  }
}

void Job::cancel() {
  next_ = nullptr;
  stop_.request_stop();
  set_busy(false);
}

void Job::run(const Work& work, const std::stop_token& stop) {
  std::atomic<int> reported = -1;
  const auto on_step = [&](std::string_view stage, double fraction) {
    const int percent = static_cast<int>(fraction * 100);
    if (reported.exchange(percent) != percent) {
      post(stop, [this, name = shown(stage), percent] { Q_EMIT progressed(name, percent); });
    }
  };
  Delivery delivery;
  try {
    delivery = work({on_step, stop});
  } catch (const model::Cancelled&) {
    return;
  } catch (const std::bad_alloc&) {
    delivery = [this] {
      on_failure_(
          {"Out of memory. After `landfall index`, a trace opens in little. With --begin, "
           "--end and --ranks, `landfall view` loads a part."});
    };
  } catch (const query::ConnectionLost& error) {
    delivery = [this, cause = shown(error.what())] { on_failure_({cause, true}); };
  } catch (const std::exception& error) {
    delivery = [this, cause = shown(error.what())] { on_failure_({cause}); };
  }
  post(stop, [this, delivery = std::move(delivery)] {
    next_ ? start(std::exchange(next_, nullptr)) : set_busy(false);
    delivery();
  });
}

void Job::post(const std::stop_token& stop, std::function<void()> action) {
  const auto unless_stopped = [stop, action = std::move(action)] {
    if (!stop.stop_requested()) {
      action();
    }
  };
  QMetaObject::invokeMethod(this, unless_stopped, Qt::QueuedConnection);
}

void Job::set_busy(bool busy) {
  if (std::exchange(busy_, busy) != busy) {
    if (busy) {
      busy_jobs.insert(this);
    } else {
      busy_jobs.erase(this);
    }
    Q_EMIT busy_changed(busy);
  }
}

}  // namespace landfall::viewer
