// Work off the GUI thread, where a newer request makes the older one obsolete.
#pragma once

#include <QObject>
#include <QThreadPool>
#include <functional>
#include <stop_token>

#include "model/progress.hpp"

namespace landfall::viewer {

class Job : public QObject {
  Q_OBJECT

 public:
  /// Runs on the GUI thread once the work is done, unless the job was cancelled or restarted.
  using Delivery = std::function<void()>;
  /// Runs on another thread, so it must own, or share in owning, all that it reads.
  using Work = std::function<Delivery(const model::Progress&)>;

  Job();
  /// Stops the work and waits for it.
  ~Job() override;

  void start(Work work);
  void cancel();
  bool busy() const { return busy_; }

 Q_SIGNALS:
  void busy_changed(bool busy);
  void progressed(const QString& stage, int percent);
  /// The work threw; `cause` is plain text.
  void failed(const QString& cause);

 private:
  void run(const Work& work, const std::stop_token& stop);
  void post(const std::stop_token& stop, std::function<void()> action);
  void set_busy(bool busy);

  std::stop_source stop_;
  bool busy_ = false;
  QThreadPool pool_;
};

}  // namespace landfall::viewer
