// The panels of one dock. Buttons in its title bar choose among them, beside the chosen one's own
// controls.
#pragma once

#include <QDockWidget>
#include <vector>

#include "viewer/panels/panel.hpp"

class QStackedWidget;

namespace landfall::viewer {

class ButtonRow;

class PanelGroup : public QDockWidget {
 public:
  PanelGroup(const QString& title, std::vector<Panel*> panels);

  /// Chooses the panel, and brings this dock to the front of its stack unless it is closed.
  void bring_up(Panel& panel);

 private:
  QWidget* make_title_bar();
  void show_chosen();

  std::vector<Panel*> panels_;
  ButtonRow* choice_ = nullptr;
  QStackedWidget* stack_;
};

/// Puts `contents` into `dock` so that it counts as hidden while another tab covers it. Qt only
/// moves such a dock aside, and its panels would go on working.
void fill_dock(QDockWidget& dock, QWidget* contents);

}  // namespace landfall::viewer
