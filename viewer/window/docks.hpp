// The panels around the timeline, each in a dock that can be dragged, floated, stacked or closed.
#pragma once

#include <QList>
#include <QObject>

#include "viewer/core/workspace.hpp"

class QDockWidget;
class QMainWindow;

namespace landfall::viewer {

class Panel;
class PanelGroup;

class Docks : public QObject {
 public:
  /// They stay hidden until a trace is open.
  Docks(QMainWindow& window, Workspace& workspace);
  ~Docks() override;

  QDockWidget& findings() const { return *findings_; }
  /// All but the findings.
  const QList<QDockWidget*>& panels() const { return panels_; }

  /// Brings up the Selection panel, unless its dock is closed or "What if" is in view.
  void raise_selection() const;
  /// Gives the panels under the timeline most of the window's height, or takes that back.
  void toggle_size();
  /// Hides all panels, or brings back those that it hid.
  void toggle_panels();
  /// The findings on the right, and the panels in one stack under the timeline.
  void reset();
  /// Saves the layout in the settings, for the next start.
  void remember() const;

 private:
  QDockWidget* add_dock(QDockWidget* dock);
  void add_panels();
  void bring_up(Panel* panel) const;
  void follow_documents();
  /// The heat map or, without steps, the ranks. The arrivals, if the first finding is about them.
  void raise_first_panel() const;
  /// Goes to the step that shows the change, and raises the comparison or the arrivals.
  void open_on_the_change();
  int usual_height() const;
  bool is_available(const QDockWidget* panel) const;

  QMainWindow& window_;
  Workspace& workspace_;
  QDockWidget* findings_ = nullptr;
  QList<QDockWidget*> panels_;
  Panel* heat_map_ = nullptr;
  Panel* ranks_ = nullptr;
  Panel* selection_ = nullptr;
  Panel* what_if_ = nullptr;
  Panel* arrivals_ = nullptr;
  QDockWidget* comparison_ = nullptr;  ///< Available only with two runs.
  QList<QDockWidget*> toggled_off_;    ///< What toggle_panels hid, with the front tabs last.
  QString opened_;                     ///< The first run's path.
  QString compared_;                   ///< The second run's path.
  bool laid_out_ = false;
};

}  // namespace landfall::viewer
