// Work off the GUI thread, where a newer request makes the older one obsolete.
#pragma once

#include <QObject>
#include <QThreadPool>
#include <functional>
#include <stop_token>

#include "model/progress.hpp"
#include "viewer/core/document.hpp"

namespace landfall::viewer {

class Job : public QObject {
  Q_OBJECT

 public:
  /// Runs on the GUI thread once the work is done, unless the job was cancelled or restarted.
  using Delivery = std::function<void()>;
  /// Runs on another thread, so it must own, or share in owning, all that it reads.
  using Work = std::function<Delivery(const model::Progress&)>;
  struct Failure {
    QString cause;  ///< Plain text.
    bool is_disconnected = false;
  };
  /// Runs on the GUI thread, in place of the delivery, if the work threw.
  using OnFailure = std::function<void(const Failure&)>;

  explicit Job(OnFailure on_failure);
  /// Stops the work and waits for it.
  ~Job() override;

  void start(Work work);
  /// Like `start`, but lets the running work deliver first. If it is called again meanwhile, only
  /// the last work runs.
  void start_next(Work work);
  void cancel();
  // Both are about all jobs in this program.
  static bool is_any_busy();
  static void cancel_all();
  bool busy() const { return busy_; }

 Q_SIGNALS:
  void busy_changed(bool busy);
  void progressed(const QString& stage, int percent);

 private:
  void run(const Work& work, const std::stop_token& stop);
  void post(const std::stop_token& stop, std::function<void()> action);
  void set_busy(bool busy);

  OnFailure on_failure_;
  Work next_;
  std::stop_source stop_;
  bool busy_ = false;
  QThreadPool pool_;
};

/// Work that sends `request` to a run, and gives the reply to `use` on the GUI thread.
template <class Asked>
Job::Work asking(const Document& document, Asked request,
                 std::function<void(typename Asked::Reply&)> use) {
  return [session = document.session, request = std::move(request),
          use = std::move(use)](const model::Progress& progress) -> Job::Delivery {
    const auto reply = std::make_shared<typename Asked::Reply>(session->ask(request, progress));
    return [use, reply] { use(*reply); };
  };
}

}  // namespace landfall::viewer
