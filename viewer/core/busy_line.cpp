#include "viewer/core/busy_line.hpp"

#include <QProgressBar>
#include <QTimer>

namespace landfall::viewer {

void show_busy_line(QWidget& widget, Job& job) {
  constexpr int milliseconds_before_showing = 400;
  constexpr int height = 3;
  auto* const line = new QProgressBar(&widget);
  line->setObjectName("busy");
  line->setTextVisible(false);
  line->hide();
  auto* const delay = new QTimer(line);
  delay->setSingleShot(true);
  delay->setInterval(milliseconds_before_showing);
  QObject::connect(delay, &QTimer::timeout, line, [line] {
    line->setGeometry(0, 0, line->parentWidget()->width(), height);
    line->raise();
    line->show();
  });
  QObject::connect(&job, &Job::busy_changed, line, [line, delay](bool busy) {
    line->hide();
    line->setRange(0, 0);  // It moves to and fro until there is a figure.
    busy ? delay->start() : delay->stop();
  });
  QObject::connect(&job, &Job::progressed, line, [line](const QString& /*stage*/, int percent) {
    line->setRange(0, 100);
    line->setValue(percent);
  });
}

}  // namespace landfall::viewer
