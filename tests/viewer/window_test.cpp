#include "tests/viewer/window_test.hpp"

#include <QAbstractButton>
#include <QAction>
#include <QDockWidget>
#include <QLabel>
#include <QProcess>
#include <QSettings>
#include <QTabBar>
#include <QTableView>

#include "tests/support/trace_builder.hpp"

namespace landfall::viewer {

using namespace std::chrono_literals;

model::Trace barrier_run(model::Duration delay) {
  synthetic::TraceBuilder builder(2);
  builder.place(2, 2);
  builder.run().library = "Open MPI 4.1.4";
  for (const int rank : {0, 1}) {
    synthetic::ThreadBuilder& thread = builder[rank].call("MPI_Init", delay + 10ms);
    for (const model::Time start : {delay + 10ms, delay + 20ms}) {
      thread.until(start + 1ms).line(50);
      std::vector<synthetic::Handle> requests;
      for (int tag = 0; tag < 4; ++tag) {
        const synthetic::Message message{1 - rank, 1'000'000UL << tag, tag};
        const model::Time done = start + 2ms + tag * 1ms;
        requests.push_back(rank == 0 ? thread.isend(message, done) : thread.irecv(message, done));
      }
      thread.line(58).barrier(start + 7ms).line(60).wait(requests, start + 7100us);
    }
    thread.until(delay + 30ms).call("MPI_Finalize", delay + 40ms);
  }
  return builder.finish();
}

DocumentPtr document_of(model::Trace trace, const Source& source) {
  return std::make_shared<Document>(source, query::session_on(source, std::move(trace)),
                                    query::GetOutline{.waits_for_analysis = true});
}

WindowTest::WindowTest() {
  QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, folder_.path());
  restart();
  window_->showNormal();
  window_->resize(1500, 800);
}

void WindowTest::restart() {
  if (window_) {
    window_->close();
  }
  // As in a new process on a light desktop, whose theme a window without settings follows.
  QApplication::setPalette(QPalette(Qt::white));
  window_ = std::make_unique<MainWindow>();
  window_->show();
  activate();
}

void WindowTest::activate() {
  window_->activateWindow();
  ASSERT_TRUE(eventually([this] { return QApplication::activeWindow() == window_.get(); }));
}

void WindowTest::open(model::Trace trace) {
  oracle_ = std::make_unique<query::Study>(Source(), trace);
  oracle_->analyse(analysis::Depth::findings, {});
  workspace().open({document_of(std::move(trace))});
  settle();
}

scene::Layout WindowTest::layout() {
  surface_ = timeline().canvas().surface();
  return {index(), workspace().view(0), surface_};
}

void WindowTest::settle() {
  const auto is_settled = [this] {
    QApplication::processEvents();
    return workspace().is_idle() && (workspace().runs() == 0 || timeline().settled());
  };
  ASSERT_TRUE(eventually([&] { return is_settled() && is_settled(); }));
}

QString WindowTest::write_archive(const QString& name, int rounds, const QString& ending) {
  QString path = folder_.filePath(name);
  QDir(path).removeRecursively();
  EXPECT_EQ(QProcess::execute(PYTHON, {SMALL_TRACE_SCRIPT, path, QString::number(rounds), ending}),
            0);
  return path;
}

void WindowTest::stand_in_for_ssh() {
  QFile ssh(folder_.filePath("ssh"));
  EXPECT_TRUE(ssh.open(QFile::WriteOnly));
  ssh.write("#!/bin/sh\necho $$ >\"$0.pid\"\neval \"exec $2\"\n");
  ssh.setPermissions(QFile::ReadOwner | QFile::ExeOwner);
  qputenv("LANDFALL_SSH", QFile::encodeName(ssh.fileName()));
  qputenv("LANDFALL_REMOTE", "'" LANDFALL_PROGRAM "'");
}

QPoint WindowTest::on_calls(int rank, model::Time time) {
  const scene::Layout layout = this->layout();
  const scene::Box box = *layout.box_of({model::Rank(rank), model::CallId(0)});
  return {qRound(layout.scale().x_of(time)), qRound(box.middle().y)};
}

QPoint WindowTest::on_lane(model::RequestRef request, model::Time time) {
  const scene::Layout layout = this->layout();
  return {qRound(layout.scale().x_of(time)), qRound(layout.y_of(request).value())};
}

void WindowTest::press(const char* keys) {
  QTest::keySequence(window_->windowHandle(), QKeySequence(keys));
  settle();
}

void WindowTest::click(QPoint point) {
  QTest::mouseClick(&timeline(), Qt::LeftButton, {}, point);
  settle();
}

void WindowTest::drag(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers) {
  QTest::mousePress(&timeline(), Qt::LeftButton, modifiers, from);
  QTest::mouseMove(&timeline(), to);
  QTest::mouseRelease(&timeline(), Qt::LeftButton, modifiers, to);
  settle();
}

void WindowTest::hover(QPoint point) {
  // QTest's own move depends on the pointer and buttons that an earlier test left behind.
  QMouseEvent event(QEvent::MouseMove, point, timeline().mapToGlobal(point), Qt::NoButton,
                    Qt::NoButton, Qt::NoModifier);
  QApplication::sendEvent(&timeline(), &event);
  settle();
}

void WindowTest::wheel(QPoint point, int notches, Qt::KeyboardModifiers modifiers) {
  QWheelEvent event(point, timeline().mapToGlobal(point), {}, {0, 120 * notches}, Qt::NoButton,
                    modifiers, Qt::NoScrollPhase, false);
  QApplication::sendEvent(&timeline(), &event);
  settle();
}

void WindowTest::command(const QString& text) {
  const QList<QAction*> actions = window_->findChildren<QAction*>();
  const auto found = std::find_if(actions.begin(), actions.end(), [&text](const QAction* action) {
    return action->text() == text;
  });
  ASSERT_NE(found, actions.end());
  (*found)->trigger();
  settle();
}

QDockWidget& WindowTest::dock(const QString& title) {
  return *window_->findChild<QDockWidget*>(title + " dock");
}

void WindowTest::click_tab(const QString& title) {
  QString tab_title = title;
  QAbstractButton* button = nullptr;
  for (const QDockWidget* const dock : window_->findChildren<QDockWidget*>()) {
    const auto* const choice = dock->findChild<QWidget*>("panels");
    if (choice != nullptr && choice->findChild<QAbstractButton*>(title) != nullptr) {
      button = choice->findChild<QAbstractButton*>(title);
      tab_title = dock->windowTitle();
    }
  }
  auto& bar = find<QTabBar>();
  for (int tab = 0; tab < bar.count(); ++tab) {
    if (bar.tabText(tab) == tab_title) {
      QTest::mouseClick(&bar, Qt::LeftButton, {}, bar.tabRect(tab).center());
    }
  }
  if (button != nullptr) {
    QTest::mouseClick(button, Qt::LeftButton);
  }
  settle();
}

void WindowTest::click_button(const QString& name) {
  QTest::mouseClick(&find<QAbstractButton>(name), Qt::LeftButton);
  settle();
}

std::string WindowTest::cell(const QTableView& table, int row, int column) {
  return table.model()->index(row, column).data().toString().toStdString();
}

void WindowTest::click_row(QTableView& table, int row) {
  const QModelIndex cell = table.model()->index(row, 0);
  table.scrollTo(cell);
  QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, table.visualRect(cell).center());
  settle();
}

bool WindowTest::shows(const QString& text) {
  const QList<QLabel*> labels = window_->findChildren<QLabel*>();
  return std::any_of(labels.begin(), labels.end(), [&text](const QLabel* label) {
    return label->isVisible() && label->textFormat() == Qt::PlainText &&
           label->text().contains(text);
  });
}

bool WindowTest::is_covered(const QWidget& widget) {
  for (const QWidget* outer = &widget; outer != nullptr; outer = outer->parentWidget()) {
    if (qobject_cast<const QDockWidget*>(outer) != nullptr) {
      return outer->geometry().right() < 0;
    }
  }
  return false;
}

bool WindowTest::eventually(const std::function<bool()>& condition) {
  return QTest::qWaitFor(condition, 30'000);
}

}  // namespace landfall::viewer

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  qputenv("QT_QPA_PLATFORM", "offscreen");
  qInstallMessageHandler([](QtMsgType, const QMessageLogContext&, const QString& text) {
    if (!text.startsWith("This plugin does not support")) {
      std::fprintf(stderr, "%s\n", qUtf8Printable(text));
    }
  });
  QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("landfall-test");
  return RUN_ALL_TESTS();
}
