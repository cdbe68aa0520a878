// `landfall-view`, which `landfall view` and `landfall render` start.
#include <QApplication>
#include <QCommandLineParser>
#include <QIcon>
#include <algorithm>
#include <cstdio>
#include <span>

#include "query/heap.hpp"
#include "report/exports/output.hpp"
#include "scene/handover.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/core/scene_painter.hpp"
#include "viewer/window/main_window.hpp"
#include "viewer/window/ssh_prompt.hpp"

namespace {

using namespace landfall;
using namespace landfall::viewer;

/// All that the viewer says on stderr, Qt's own messages included, goes through here.
void tell(std::string_view message) {
  std::fprintf(stderr, "landfall: %s\n", report::printable(message).c_str());
}

void tell_qt_message(QtMsgType /*type*/, const QMessageLogContext& /*context*/,
                     const QString& text) {
  tell(text.toStdString());
}

/// Handles messages while Qt starts: without a display it would abort with a page on plug-ins.
void explain_failed_start(QtMsgType type, const QMessageLogContext& /*context*/,
                          const QString& text) {
  static const QString first_complaint = text.section('\n', 0, 0).trimmed();
  if (type == QtFatalMsg) {
    tell("cannot open a window (" + first_complaint.toStdString() +
         "). Log in with `ssh -X`, or draw a picture with `landfall render TRACE -o FILE.png`");
    std::_Exit(EXIT_FAILURE);
  }
}

/// Paints the scene that `landfall render` passes on stdin.
int paint(int argc, char** argv, const std::filesystem::path& path) {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  qunsetenv("QT_QPA_PLATFORMTHEME");
  // Silences Qt's warnings, such as that a batch job has no XDG_RUNTIME_DIR.
  qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& text) {
    if (type == QtFatalMsg) {
      tell(text.toStdString());
      std::_Exit(EXIT_FAILURE);
    }
  });
  const QGuiApplication application(argc, argv);
  try {
    QFile input;
    if (!input.open(stdin, QFile::ReadOnly)) {
      throw std::runtime_error("cannot read the scene from stdin");
    }
    report::Output output(path);
    output.write(png_of(scene::unpack(input.readAll().toStdString()), 1));
    output.finish();
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    tell(error.what());
    return EXIT_FAILURE;
  }
}

/// The argument from which Qt made `word`. Qt's text has lost any bytes that are not UTF-8.
std::filesystem::path path_as_given(const QString& word, std::span<char*> arguments) {
  const auto given = std::ranges::find_if(
      arguments, [&](const char* argument) { return QString::fromLocal8Bit(argument) == word; });
  return given != arguments.end() ? std::filesystem::path(*given) : to_path(word);
}

struct Arguments {
  std::vector<Source> sources;
  bool follows = false;
};

Arguments parse_arguments(std::span<char*> arguments) try {
  const QCommandLineOption begin("begin-ns", "Load from this time on.", "NS", "0");
  const QCommandLineOption end("end-ns", "Load up to this time.", "NS",
                               QString::number(model::all_time.end.count()));
  const QCommandLineOption ranks("rank-range", "Load these ranks; may be repeated.", "FIRST-LAST");
  const QCommandLineOption steps("step-range", "Load these steps, counted from 1.", "FIRST-LAST");
  const QCommandLineOption marker("step-at", "The range, function or file:line that marks a step.",
                                  "TEXT");
  const QCommandLineOption spans_gap("span-gap",
                                     "Load the start of a run whose middle was dropped too.");
  const QCommandLineOption follow("follow", "Keep up with a running job, and show its end.");
  QCommandLineParser parser;
  parser.setApplicationDescription("Landfall's window. `landfall view` starts it.");
  parser.addHelpOption();
  parser.addVersionOption();
  parser.addOptions({begin, end, ranks, steps, marker, spans_gap, follow});
  parser.addPositionalArgument("traces", "One trace, or two to compare.", "[TRACE [TRACE_B]]");
  // Qt would print the program's path and a wrong option as they are.
  QStringList words = QApplication::arguments();
  words.front() = "landfall-view";
  if (!parser.parse(words)) {
    tell(parser.errorText().toStdString());
    std::_Exit(EXIT_FAILURE);
  }
  if (parser.isSet("help") || parser.isSet("help-all")) {
    const QString help =
        parser.helpText().replace(QApplication::arguments().front(), words.front());
    std::fputs(qUtf8Printable(help), stdout);
    std::fflush(stdout);
    std::_Exit(EXIT_SUCCESS);
  }
  parser.process(words);

  model::Selection selection{
      {model::Time(parser.value(begin).toLongLong()), model::Time(parser.value(end).toLongLong())}};
  selection.spans_gap = parser.isSet(spans_gap);
  for (const QString& range : parser.values(ranks)) {
    selection.ranks.push_back({model::Rank(range.section('-', 0, 0).toUInt()),
                               model::Rank(range.section('-', -1).toUInt()).next()});
  }
  analysis::StepChoice choice{parser.value(marker).toStdString()};
  if (const QString range = parser.value(steps); !range.isEmpty()) {
    const std::uint64_t first = std::max(1ULL, range.section('-', 0, 0).toULongLong());
    choice.range = {first, std::max<std::uint64_t>(first, range.section('-', -1).toULongLong())};
  }
  std::vector<Source> sources;
  for (const QString& path : parser.positionalArguments().mid(0, 2)) {
    sources.push_back(Source::named(path_as_given(path, arguments), selection, choice));
  }
  return {sources, parser.isSet(follow)};
} catch (const std::runtime_error& error) {
  tell(error.what());
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 3 && argv[1] == std::string_view("--paint")) {
    return paint(1, argv, argv[2]);
  }
  query::tune_heap();
  qInstallMessageHandler(explain_failed_start);
  // ssh's prompt may come from the remote host, and must not be taken for one of Qt's options.
  const std::optional<QString> prompt = is_started_by_ssh() && argc == 2
                                            ? std::optional(QString::fromLocal8Bit(argv[1]))
                                            : std::nullopt;
  argc = prompt ? 1 : argc;
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("landfall");
  QApplication::setApplicationName("landfall-view");
  QApplication::setApplicationVersion(LANDFALL_VERSION);
  QApplication::setDesktopFileName("landfall");
  QApplication::setWindowIcon(QIcon::fromTheme("landfall"));
  QApplication::setStyle("Fusion");
  qInstallMessageHandler(tell_qt_message);

  if (prompt) {
    return answer_ssh(*prompt);
  }
  offer_dialogs_to_ssh();
  auto [sources, follows] = parse_arguments({argv, static_cast<std::size_t>(argc)});
  MainWindow window;
  window.show();
  if (follows) {
    window.follow_job();
  }
  if (!sources.empty()) {
    window.files().open(std::move(sources));
  }
  return QApplication::exec();
}
