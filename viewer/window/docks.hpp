// The panels around the timeline, each in a dock that can be dragged, floated, stacked or closed.
#pragma once

#include <QList>
#include <QObject>

#include "viewer/core/workspace.hpp"

class QDockWidget;
class QMainWindow;

namespace landfall::viewer {

class Docks : public QObject {
 public:
  /// They stay hidden until a trace is open.
  Docks(QMainWindow& window, Workspace& workspace);
  ~Docks() override;

  QDockWidget& findings() const { return *findings_; }
  /// All but the findings.
  const QList<QDockWidget*>& panels() const { return panels_; }

  /// Brings the Selection panel to the front of its stack, unless it is closed or "What if" is in
  /// view.
  void raise_selection() const;
  /// Hides all panels, or brings back those that it hid.
  void toggle_panels();
  /// The findings on the right, and the panels in one stack under the timeline.
  void reset();
  /// Saves the layout in the settings, for the next start.
  void remember() const;

 private:
  QDockWidget* add_dock(const QString& title, QWidget* contents);
  void follow_documents();
  /// Raises Ranks, or Arrivals if the first finding is about them.
  void raise_first_panel() const;
  bool is_available(const QDockWidget* panel) const;

  QMainWindow& window_;
  Workspace& workspace_;
  QDockWidget* findings_ = nullptr;
  QList<QDockWidget*> panels_;
  QDockWidget* ranks_ = nullptr;
  QDockWidget* selection_ = nullptr;
  QDockWidget* what_if_ = nullptr;
  QDockWidget* arrivals_ = nullptr;
  QDockWidget* comparison_ = nullptr;  ///< Available only with two runs.
  QList<QDockWidget*> toggled_off_;    ///< What toggle_panels hid, with the front tabs last.
  QString opened_;                     ///< The first run's path.
  QString compared_;                   ///< The second run's path.
  bool laid_out_ = false;
};

}  // namespace landfall::viewer
