// Opens a trace in the real window, off the screen, and times what a user waits for.
//
//   bench_window TRACE [JUMPS]      TRACE may be HOST:PATH
//
// Without JUMPS, it ends at the first picture.
#include <fmt/format.h>

#include <QApplication>
#include <QElapsedTimer>
#include <QSettings>
#include <QTemporaryDir>
#include <cmath>
#include <random>

#include "query/heap.hpp"
#include "viewer/timeline/timeline_widget.hpp"
#include "viewer/window/main_window.hpp"

namespace {

using namespace landfall;

/// From the whole run down to a millionth of it.
constexpr int most_halvings = 20;

void wait_until(const auto& is_done) {
  while (!is_done()) {
    if (QApplication::activeModalWidget() != nullptr) {
      std::_Exit(EXIT_FAILURE);  // The window has printed why.
    }
    QApplication::processEvents(QEventLoop::WaitForMoreEvents);
  }
}

double milliseconds(const QElapsedTimer& timer) {
  return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

void print_spread(const char* what, std::vector<double> times) {
  std::ranges::sort(times);
  fmt::print("{} {:.0f} ms (median), {:.0f} ms (p95)\n", what, times[times.size() / 2],
             times[(times.size() - 1) * 95 / 100]);
}

void time_jumps(viewer::MainWindow& window, int jumps) {
  viewer::Workspace& workspace = window.workspace();
  const viewer::TimelineWidget& timeline = window.timeline(0);
  std::minstd_rand random(1);
  std::vector<double> drawn;
  std::vector<double> sharp;
  for (int jump = 0; jump < jumps; ++jump) {
    // A user looks at the picture before the next jump.
    QEventLoop pause;
    QTimer::singleShot(400, &pause, &QEventLoop::quit);
    pause.exec();
    const model::TimeRange all = workspace.outline().bounds;
    const double place = std::uniform_real_distribution(0.05, 0.95)(random);
    QElapsedTimer timer;
    timer.start();
    workspace.show_range(
        scene::zoomed(all, all.begin + std::chrono::round<model::Duration>(all.length() * place),
                      std::exp2(-1 - jump % most_halvings)));
    wait_until([&] { return timeline.shows_present_view(); });
    drawn.push_back(milliseconds(timer));
    wait_until([&] { return timeline.settled(); });
    sharp.push_back(milliseconds(timer));
  }
  print_spread("a jump is drawn after", drawn);
  print_spread("and is sharp after", sharp);
}

}  // namespace

int main(int argc, char** argv) {
  QElapsedTimer timer;
  timer.start();
  query::tune_heap();
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  const QStringList words = QApplication::arguments();
  QTemporaryDir settings;
  QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, settings.path());
  viewer::MainWindow window;
  window.showNormal();
  window.resize(1600, 900);
  window.files().open_named(words.value(1));
  wait_until([&] { return window.timeline(0).shows_present_view(); });
  fmt::print("first picture after {:.0f} ms\n", milliseconds(timer));
  if (const int jumps = words.value(2).toInt(); jumps > 0) {
    wait_until([&] {
      return window.workspace().is_analysed() && window.workspace().is_idle() &&
             window.timeline(0).settled();
    });
    fmt::print("sharp, with its panels, after {:.0f} ms\n", milliseconds(timer));
    time_jumps(window, jumps);
  }
  settings.remove();
  std::fflush(stdout);
  std::_Exit(EXIT_SUCCESS);
}
