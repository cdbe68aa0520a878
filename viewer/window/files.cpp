#include "viewer/window/files.hpp"

#include <QInputDialog>
#include <QMessageBox>
#include <QSettings>

#include "report/exports/output.hpp"
#include "report/exports/picture_format.hpp"
#include "viewer/core/convert.hpp"

namespace landfall::viewer {
namespace {

constexpr const char* recent_key = "recent";
constexpr const char* hosts_key = "hosts";
constexpr int most_recent = 10;

/// Puts `name` first in a list of the settings, in place of those for which `is_replaced` holds.
void put_first(const char* key, const QString& name, auto is_replaced) {
  QStringList names = QSettings().value(key).toStringList();
  names.removeIf(is_replaced);
  names.prepend(name);
  QSettings().setValue(key, names.mid(0, most_recent));
}

void remember(const Source& source) {
  const QString given = to_qt(std::filesystem::path(source.name()));
  const QString name = source.host.empty() ? QFileInfo(given).absoluteFilePath() : given;
  put_first(recent_key, name, [&name](const QString& other) { return other == name; });
  if (!source.host.empty()) {
    const QString host = QString::fromStdString(Source{.host = source.host}.name());
    put_first(hosts_key, name, [&host](const QString& other) { return other.startsWith(host); });
  }
}

std::vector<DocumentPtr> with_analysis(std::vector<DocumentPtr> documents,
                                       const model::Progress& progress) {
  for (DocumentPtr& document : documents) {
    if (!document->outline.is_analysed) {
      document =
          std::make_shared<Document>(document->source, document->session,
                                     query::GetOutline{.waits_for_analysis = true}, progress);
    }
  }
  return documents;
}

/// An existing file is replaced only here, so a cancelled save leaves it untouched.
void finish_unless_cancelled(report::Output& output, const model::Progress& progress) {
  progress.step("Saving", 1);
  output.finish();
}

}  // namespace

Files::Files(Workspace& workspace, QWidget& window)
    : workspace_(workspace),
      window_(window),
      loading_(as_dialog("The trace could not be opened.")),
      analysing_([this](const Job::Failure& failure) {
        failure.is_disconnected ? workspace_.as_notice()(failure)
                                : as_dialog("The trace could not be analysed.")(failure);
      }),
      saving_(as_dialog("The file could not be written.")) {
  // A failed or cancelled opening has stopped the analysis of the runs that are open, so it is
  // restarted.
  connect(&loading_, &Job::busy_changed, this, &Files::analyse, Qt::QueuedConnection);
}

QStringList Files::recent() {
  return QSettings().value(recent_key).toStringList();
}

QStringList Files::recent_on_hosts() {
  return QSettings().value(hosts_key).toStringList();
}

void Files::open(std::vector<Source> sources, Place place) {
  const bool keep_first = place == Place::under_the_first && workspace_.runs() > 0;
  load(std::move(sources), keep_first ? Documents{workspace_.document(0)} : Documents(), {},
       &Workspace::open);
}

void Files::open_named(const QString& name, Place place) try {
  open({Source::named(to_path(name))}, place);
} catch (const std::runtime_error& error) {
  as_dialog("The trace could not be opened.")({shown(error.what())});
}

void Files::reload() {
  std::vector<Source> sources;
  for (std::size_t run = 0; run < workspace_.runs(); ++run) {
    sources.push_back(workspace_.document(run)->source);
  }
  load(sources, {}, {.waits_for_analysis = true}, &Workspace::refresh);
}

void Files::load(std::vector<Source> sources, Documents kept, query::GetOutline request,
                 void (Workspace::*deliver)(const Documents&)) {
  // Other analyses are stopped or finished first, or the estimate of free memory for this trace
  // would be wrong.
  analysing_.cancel();
  loading_.start([this, request, deliver, sources = std::move(sources),
                  kept = std::move(kept)](const model::Progress& progress) {
    Documents documents = kept;
    for (const Source& source : sources) {
      documents = with_analysis(std::move(documents), progress);
      documents.push_back(
          std::make_shared<Document>(source, query::open_session(source), request, progress));
    }
    return [this, deliver, documents] {
      for (const DocumentPtr& document : documents) {
        remember(document->source);
      }
      (workspace_.*deliver)(documents);
      analyse();
    };
  });
}

void Files::analyse() {
  if (workspace_.runs() == 0 || workspace_.is_analysed() || loading_.busy() || analysing_.busy()) {
    return;
  }
  Documents documents;
  for (std::size_t run = 0; run < workspace_.runs(); ++run) {
    documents.push_back(workspace_.document(run));
  }
  analysing_.start([this, documents](const model::Progress& progress) {
    return [this, analysed = with_analysis(documents, progress)] { workspace_.complete(analysed); };
  });
}

QFileDialog* Files::make_dialog(const QString& title,
                                const std::function<void(std::filesystem::path)>& use) {
  auto* const dialog = new QFileDialog(&window_, title);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  connect(dialog, &QFileDialog::fileSelected, this,
          [use](const QString& name) { use(to_path(name)); });
  return dialog;
}

void Files::ask_to_open(QFileDialog::FileMode mode, Place place) {
  QFileDialog* const dialog = make_dialog(
      place == Place::alone ? "Open a trace" : "Compare with a second trace",
      [this, place](const std::filesystem::path& path) { open({{path.string()}}, place); });
  dialog->setFileMode(mode);
  if (mode == QFileDialog::ExistingFile) {
    dialog->setNameFilters({"OTF2 anchor files (*.otf2)", "All files (*)"});
  }
  dialog->open();
}

void Files::ask_for_host(Place place, const QString& offer) {
  auto* const dialog = new QInputDialog(&window_);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("A trace on another host");
  dialog->setLabelText("HOST:PATH, as scp takes it. Landfall must be installed there too.");
  dialog->setComboBoxEditable(true);
  dialog->setComboBoxItems(recent_on_hosts());
  if (!offer.isEmpty()) {
    dialog->setTextValue(offer);
  }
  connect(dialog, &QInputDialog::textValueSelected, this,
          [this, place](const QString& name) { open_named(name.trimmed(), place); });
  dialog->open();
}

void Files::ask_to_save(const QString& title, const QStringList& filters, const QString& suffix,
                        const Write& write) {
  QFileDialog* const dialog = make_dialog(title, [this, write](const std::filesystem::path& path) {
    saving_.start([write, path](const model::Progress& progress) {
      write(path, progress);
      return [] {};
    });
  });
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setNameFilters(filters);
  dialog->setDefaultSuffix(suffix);
  connect(dialog, &QFileDialog::filterSelected, dialog, [dialog](const QString& filter) {
    dialog->setDefaultSuffix(filter.section("*.", 1).chopped(1));
  });
  dialog->open();
}

void Files::ask_to_save_picture(const Drawing& draw, const QString& title) {
  const auto write = [draw, ratio = window_.devicePixelRatioF()](const std::filesystem::path& path,
                                                                 const model::Progress& progress) {
    report::picture_format_of(path);  // A wrong name is refused before the work.
    const std::string bytes = picture_file_of(draw(progress), path, ratio);
    report::Output output(path);
    output.write(bytes);
    finish_unless_cancelled(output, progress);
  };
  ask_to_save(title, {"PNG (*.png)", "SVG (*.svg)"}, "png", write);
}

void Files::ask_to_export_summary() {
  const auto write = [document = workspace_.document()](const std::filesystem::path& path,
                                                        const model::Progress& progress) {
    report::Output output(path);
    output.write(document->session->ask(query::Summarise{.as_json = true}, progress).text);
    finish_unless_cancelled(output, progress);
  };
  ask_to_save("Export the summary", {"JSON (*.json)"}, "json", write);
}

Job::OnFailure Files::as_dialog(const QString& what) {
  return [this, what](const Job::Failure& failure) {
    qWarning("%s", qUtf8Printable(failure.cause));
    auto* const box =
        new QMessageBox(QMessageBox::Warning, "Landfall", {}, QMessageBox::Ok, &window_);
    box->setTextFormat(Qt::PlainText);
    box->setText(what + "\n\n" + failure.cause);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
  };
}

}  // namespace landfall::viewer
