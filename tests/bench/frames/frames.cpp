// Times frames of 1920 x 1080 on a small and a large trace with the same ranks, interleaved.
// A frame is laid out, drawn and painted from nothing, at a new place and zoom each time.
#include <fmt/format.h>

#include <QApplication>
#include <QCommandLineParser>
#include <QElapsedTimer>
#include <cmath>
#include <random>

#include "model/wording.hpp"
#include "query/remote/light_frames.hpp"
#include "query/remote/wire.hpp"
#include "query/study.hpp"
#include "scene/timeline.hpp"
#include "tests/support/halo_run.hpp"
#include "viewer/core/scene_painter.hpp"
#include "viewer/window/main_window.hpp"

namespace {

using namespace landfall;

constexpr std::size_t small_events = 1'000'000;
/// Each zoom shows half as much as the one before, from the whole run down to a few microseconds.
constexpr int zooms = 24;
constexpr int frames_per_zoom = 12;

struct Mode {
  const char* name;
  bool fit_rows = false;
  std::size_t opened = 0;
  bool critical_path = false;
  bool draft = true;
  scene::Folding folding = scene::Folding::none;
  scene::Coloring coloring = scene::Coloring::calls;
};

constexpr std::array modes{Mode{"scrolling rows"},
                           Mode{"4 ranks open, critical path", false, 4, true},
                           Mode{"all ranks fitted, critical path", true, 0, true},
                           Mode{"the same, refined", true, 0, true, false},
                           Mode{"folded by host", true, 0, false, true, scene::Folding::host},
                           Mode{"the same, refined", true, 0, false, false, scene::Folding::host},
                           Mode{"who causes the waiting", true, 0, false, true,
                                scene::Folding::none, scene::Coloring::delays},
                           Mode{"the same, refined", true, 0, false, false, scene::Folding::none,
                                scene::Coloring::delays}};

using StudyPtr = std::shared_ptr<query::Study>;

model::Trace make_run(std::size_t ranks, std::size_t events) {
  return synthetic::halo_run(
      ranks, std::max<std::size_t>(1, events / ranks / synthetic::halo_events_per_round), true);
}

StudyPtr make_study(std::size_t ranks, std::size_t events) {
  auto study = std::make_shared<query::Study>(query::Source{"halo"}, make_run(ranks, events));
  study->analyse(analysis::Depth::findings, {});
  return study;
}

StudyPtr open_study(const std::string& path) {
  auto study = std::make_shared<query::Study>(query::Source{path}, query::Study::Needs::events,
                                              model::Progress());
  study->analyse(analysis::Depth::findings, {});
  return study;
}

struct Cost {
  double milliseconds = 0;
  double kilobytes = 0;  ///< Over ssh.
};

/// `place` runs from 0 at the start of the run to 1 at its end.
Cost time_frame(const scene::TraceIndex& index, const Mode& mode, int zoom, double place,
                viewer::ScenePainter& painter) {
  const model::TimeRange all = index.bounds();
  const auto pivot = std::chrono::round<model::Duration>(all.length() * place);
  scene::View view{.time = scene::zoomed(all, pivot, std::exp2(-zoom)),
                   .fit_rows = mode.fit_rows,
                   .critical_path = mode.critical_path,
                   .coloring = mode.coloring,
                   .rows = {.folding = mode.folding}};
  for (std::size_t rank = 0; rank < std::min(mode.opened, index.trace().ranks.size()); ++rank) {
    view.opened.insert(scene::ProcessId(rank));
  }
  const scene::Surface surface{.size = {1920, 1080}, .draft = mode.draft};
  QElapsedTimer timer;
  timer.start();
  query::Frame frame{scene::draw_timeline({index, view, surface})};
  painter.paint(frame.scene, 1);
  const double milliseconds = static_cast<double>(timer.nsecsElapsed()) / 1e6;
  query::remote::lighten(frame, {.is_draft = mode.draft});
  const std::string sent =
      query::remote::encode({.body = query::remote::pack_reply(std::move(frame))});
  return {milliseconds, static_cast<double>(sent.size()) / 1000};
}

double quantile(std::vector<double> times, double fraction) {
  std::sort(times.begin(), times.end());
  return times[static_cast<std::size_t>(
      std::lround(fraction * static_cast<double>(times.size() - 1)))];
}

void measure(const std::array<StudyPtr, 2>& studies, const Mode& mode, bool by_zoom) {
  viewer::ScenePainter painter;
  std::minstd_rand random(1);
  std::array<std::array<std::vector<double>, zooms>, 2> times;
  std::array<std::vector<double>, 2> sizes;
  for (int frame = 0; frame < (mode.draft ? frames_per_zoom : frames_per_zoom / 4); ++frame) {
    for (int zoom = 0; zoom < zooms; ++zoom) {
      const double place = std::uniform_real_distribution(0.1, 0.9)(random);
      for (const std::size_t size : {0, 1}) {
        const Cost cost = time_frame(studies[size]->drawing({}), mode, zoom, place, painter);
        times[size][zoom].push_back(cost.milliseconds);
        sizes[size].push_back(cost.kilobytes);
      }
    }
  }
  std::array<std::vector<double>, 2> all;
  std::array<double, 2> worst_median{};
  for (int zoom = 0; zoom < zooms; ++zoom) {
    for (const std::size_t size : {0, 1}) {
      all[size].insert(all[size].end(), times[size][zoom].begin(), times[size][zoom].end());
      worst_median[size] = std::max(worst_median[size], quantile(times[size][zoom], 0.5));
    }
    if (by_zoom) {
      fmt::print("  median at zoom 2^{:<12} {:9.1f} {:9.1f}\n", zoom, quantile(times[0][zoom], 0.5),
                 quantile(times[1][zoom], 0.5));
    }
  }
  const std::array p95{quantile(all[0], 0.95), quantile(all[1], 0.95)};
  const std::array sent{quantile(sizes[0], 0.95), quantile(sizes[1], 0.95)};
  fmt::print("{:<31} {:9.1f} {:9.1f} {:6.2f} {:12.1f} {:9.1f} {:9.0f} {:9.0f} {:6.2f}\n", mode.name,
             p95[0], p95[1], p95[1] / p95[0], worst_median[0], worst_median[1], sent[0], sent[1],
             sent[1] / sent[0]);
}

}  // namespace

int main(int argc, char** argv) {
  const bool show = std::find(argv, argv + argc, std::string_view("--show")) != argv + argc;
  if (!show) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
  }
  const QApplication application(argc, argv);
  QCommandLineParser parser;
  parser.addHelpOption();
  parser.addOptions({{"ranks", "Ranks in both traces.", "N", "64"},
                     {"events", "Events in the large trace.", "N", "100000000"},
                     {"trace", "Take this trace as the large one, with its index.", "PATH"},
                     {"by-zoom", "Print the median at each zoom too."},
                     {"show", "Open the large trace in a window instead."}});
  parser.process(application);
  const std::size_t ranks = std::max(3ULL, parser.value("ranks").toULongLong());
  const std::size_t events = parser.value("events").toULongLong();
  if (show) {
    viewer::MainWindow window;
    window.show();
    const query::Source source{"halo"};
    window.workspace().open({std::make_shared<viewer::Document>(
        source, query::session_on(source, make_run(ranks, events)), query::GetOutline{true})});
    return QApplication::exec();
  }

  const std::string path = parser.value("trace").toStdString();
  const StudyPtr large = path.empty() ? make_study(ranks, events) : open_study(path);
  const std::array studies{make_study(large->trace().ranks.size(), small_events), large};
  fmt::print("{}; small: {} events; large: {}; times in ms\n",
             model::format_count(large->trace().ranks.size(), "rank"),
             model::format_count(small_events),
             path.empty() ? model::format_count(events, "event") : path);
  fmt::print("{:<31} {:>9} {:>9} {:>6} {} {}\n", "", "p95 small", "p95 large", "ratio",
             "medians at slowest zoom", "p95 kB over ssh, ratio");
  for (const Mode& mode : modes) {
    measure(studies, mode, parser.isSet("by-zoom"));
  }
}
