// What the panels share: they catch up with the workspace only while they can be seen.
#pragma once

#include <QWidget>

#include "viewer/core/workspace.hpp"

class QComboBox;
class QLabel;

namespace landfall::viewer {

class ButtonRow;

class Panel : public QWidget {
 public:
  Panel(const QString& title, Workspace& workspace);

  /// For the title bar of its dock, which takes it over.
  QWidget* controls() const { return controls_; }

 protected:
  /// Called only while the runs are analysed.
  virtual void refresh() = 0;
  /// Reports a failure of `job_`, by default in the status bar.
  virtual void show_failure(const Job::Failure& failure);

  template <class Sender, class Signal>
  void refresh_on(const Sender& sender, Signal signal) {
    connect(&sender, signal, this, [this] { outdate(); });
  }

  void add_control(QWidget* control);
  /// Adds it as a control, whose change refreshes the panel.
  ButtonRow* add_choice(const QString& name, const QStringList& choices);
  /// Calls `take_defaults` once the active run is another trace, and not when it is read again.
  void on_another_trace(std::function<void()> take_defaults);

  /// Asks the active run. It takes the place of any earlier question.
  template <class Asked>
  void ask(Asked request, std::function<void(typename Asked::Reply&)> use) {
    job_.start(asking(*workspace_.document(), std::move(request), std::move(use)));
  }
  /// Refreshes it, now or when it can next be seen.
  void outdate();

  void showEvent(QShowEvent* event) override;
  /// In a narrow dock, the parts of a QHBoxLayout go one above the other.
  void resizeEvent(QResizeEvent* event) override;

  Workspace& workspace_;
  Job job_;  ///< A change of the documents cancels it.

 private:
  QWidget* controls_;
  bool outdated_ = true;
};

/// A wrapping label that never reads its text as markup. The style sheet knows the `role`s
/// "heading", "title", "faint", "gain", "advice" and "warning".
QLabel* make_label(const QString& text = {}, const char* role = "");

QLabel* make_label(const query::Paragraph& paragraph);

QComboBox* make_choice(const QString& name, const QStringList& choices);

/// Lets `contents` scroll where the panel is too small for it.
QWidget* make_page(QWidget* contents);

/// Deletes all that is in the layout, once control is back in the event loop.
void empty_layout(QLayout& layout);

}  // namespace landfall::viewer
