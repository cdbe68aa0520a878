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
  /// `name` is a path, or HOST:PATH.
  void open_named(const QString& name, Place place = Place::alone);
  /// It also connects again to a host whose connection was lost.
  void reload();
  /// Newest first.
  static QStringList recent();
  /// For each host, the HOST:PATH that was last opened there. Newest first.
  static QStringList recent_on_hosts();

  void ask_to_open(QFileDialog::FileMode mode, Place place);
  /// `offer` is the HOST:PATH to begin with; by default the newest.
  void ask_for_host(Place place, const QString& offer = {});
  void ask_to_save_picture(const Drawing& draw, const QString& title);
  void ask_to_export_summary();

  Job& loading() { return loading_; }
  Job& analysing() { return analysing_; }
  Job& saving() { return saving_; }

 private:
  using Documents = std::vector<DocumentPtr>;
  using Write = std::function<void(const std::filesystem::path&, const model::Progress&)>;

  void load(std::vector<Source> sources, Documents kept, query::GetOutline request,
            void (Workspace::*deliver)(const Documents&));
  /// Lets the analysis follow where the timeline has come first.
  void analyse();
  QFileDialog* make_dialog(const QString& title,
                           const std::function<void(std::filesystem::path)>& use);
  void ask_to_save(const QString& title, const QStringList& filters, const QString& suffix,
                   const Write& write);
  Job::OnFailure as_dialog(const QString& what);

  Workspace& workspace_;
  QWidget& window_;
  Job loading_;
  Job analysing_;
  Job saving_;
};

}  // namespace landfall::viewer
