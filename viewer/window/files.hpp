// Opening, reloading and saving, with their dialogs. The work runs off the GUI thread.
#pragma once

#include <QFileDialog>
#include <QWidget>

#include "viewer/core/job.hpp"
#include "viewer/core/scene_painter.hpp"
#include "viewer/core/workspace.hpp"

namespace landfall::viewer {

class Files : public QObject {
 public:
  enum class Place : std::uint8_t { alone, under_the_first };

  /// Dialogs belong to `window`.
  Files(Workspace& workspace, QWidget& window);

  /// One run or two. If any fails, a dialog gives the cause and what was open stays.
  void open(std::vector<Source> sources, Place place = Place::alone);
  void reload();
  /// Newest first.
  static QStringList recent();

  void ask_to_open(QFileDialog::FileMode mode, Place place);
  void ask_to_save_picture(const Drawing& draw);
  void ask_to_export_summary();

  Job& loading() { return loading_; }
  Job& saving() { return saving_; }

 private:
  using Documents = std::vector<DocumentPtr>;
  using Write = std::function<void(const std::filesystem::path&, const model::Progress&)>;

  void load(std::vector<Source> sources, Documents kept,
            void (Workspace::*deliver)(const Documents&));
  QFileDialog* make_dialog(const QString& title,
                           const std::function<void(std::filesystem::path)>& use);
  void ask_to_save(const QString& title, const QStringList& filters, const QString& suffix,
                   const Write& write);
  void report_failure(const QString& what, const QString& cause);

  Workspace& workspace_;
  QWidget& window_;
  Job loading_;
  Job saving_;
};

}  // namespace landfall::viewer
