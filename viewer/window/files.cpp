#include "viewer/window/files.hpp"

#include <QMessageBox>
#include <QSettings>

#include "report/exports/svg.hpp"
#include "report/json/json.hpp"
#include "viewer/core/convert.hpp"

namespace landfall::viewer {
namespace {

constexpr const char* recent_key = "recent";
constexpr int most_recent = 10;

void remember(const Source& source) {
  QStringList recent = Files::recent();
  const QString path = QFileInfo(to_qt(source.path)).absoluteFilePath();
  recent.removeAll(path);
  recent.prepend(path);
  QSettings().setValue(recent_key, recent.mid(0, most_recent));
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
      loading_([this](const QString& cause) {
        report_failure("The trace could not be opened.", cause);
      }),
      saving_([this](const QString& cause) {
        report_failure("The file could not be written.", cause);
      }) {}

QStringList Files::recent() {
  return QSettings().value(recent_key).toStringList();
}

void Files::open(std::vector<Source> sources, Place place) {
  const bool keep_first = place == Place::under_the_first && workspace_.runs() > 0;
  load(std::move(sources), keep_first ? Documents{workspace_.document(0)} : Documents(),
       &Workspace::open);
}

void Files::reload() {
  std::vector<Source> sources;
  for (std::size_t run = 0; run < workspace_.runs(); ++run) {
    sources.push_back(workspace_.document(run)->source);
  }
  load(sources, {}, &Workspace::refresh);
}

void Files::load(std::vector<Source> sources, Documents kept,
                 void (Workspace::*deliver)(const Documents&)) {
  loading_.start([this, deliver, sources = std::move(sources),
                  kept = std::move(kept)](const model::Progress& progress) {
    Documents documents = kept;
    for (const Source& source : sources) {
      documents.push_back(open_document(source, progress));
    }
    return [this, deliver, documents] {
      for (const DocumentPtr& document : documents) {
        remember(document->source);
      }
      (workspace_.*deliver)(documents);
    };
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
  QFileDialog* const dialog =
      make_dialog(place == Place::alone ? "Open a trace" : "Compare with a second trace",
                  [this, place](const std::filesystem::path& path) { open({{path}}, place); });
  dialog->setFileMode(mode);
  if (mode == QFileDialog::ExistingFile) {
    dialog->setNameFilters({"OTF2 anchor files (*.otf2)", "All files (*)"});
  }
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

void Files::ask_to_save_picture(const Drawing& draw) {
  const auto write = [draw, ratio = window_.devicePixelRatioF()](const std::filesystem::path& path,
                                                                 const model::Progress& progress) {
    const scene::Scene picture = draw(progress);
    const bool as_svg = to_qt(path).endsWith(".svg", Qt::CaseInsensitive);
    report::Output output(path);
    output.write(as_svg ? report::svg_of(picture) : png_of(picture, ratio));
    finish_unless_cancelled(output, progress);
  };
  ask_to_save("Save the timeline", {"PNG (*.png)", "SVG (*.svg)"}, "png", write);
}

void Files::ask_to_export_summary() {
  const auto write = [document = workspace_.document()](const std::filesystem::path& path,
                                                        const model::Progress& progress) {
    report::Output output(path);
    report::write_summary_json(document->run(), document->source.path, document->source.selection,
                               output);
    finish_unless_cancelled(output, progress);
  };
  ask_to_save("Export the summary", {"JSON (*.json)"}, "json", write);
}

void Files::report_failure(const QString& what, const QString& cause) {
  qWarning("%s", qUtf8Printable(cause));
  auto* const box =
      new QMessageBox(QMessageBox::Warning, "Landfall", {}, QMessageBox::Ok, &window_);
  box->setTextFormat(Qt::PlainText);
  box->setText(what + "\n\n" + cause);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->open();
}

}  // namespace landfall::viewer
