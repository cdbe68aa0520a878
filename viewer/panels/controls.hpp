// Small widgets that several panels have.
#pragma once

#include <QAbstractButton>
#include <QButtonGroup>
#include <QWidget>
#include <string>
#include <vector>

class QLabel;
class QPushButton;
class QToolButton;

namespace landfall::viewer {

/// Its text is also its name.
QToolButton* make_button(const QString& text, const QString& tip = {});

/// A choice of one among a few, which are all in view and one click away.
class ButtonRow : public QWidget {
 public:
  ButtonRow(const QString& name, const QStringList& choices);

  /// The buttons must be in the order of the enumeration.
  template <class Choice>
  Choice chosen() const {
    return static_cast<Choice>(group_.checkedId());
  }
  /// Unlike a click, it sends no signal.
  void choose(auto choice) { button(choice).setChecked(true); }
  QAbstractButton& button(auto choice) const { return *group_.button(static_cast<int>(choice)); }
  const QButtonGroup& group() const { return group_; }

 private:
  QButtonGroup group_;
};

/// Sentences that take one line until that is clicked. Without any, it is hidden.
class FoldedText : public QWidget {
 public:
  /// `noun` is what each of the sentences is. `role` is "warning" or "faint".
  FoldedText(std::string noun, const char* role);

  /// It must have a parent by now.
  void set_texts(const std::vector<std::string>& texts);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void update_line();

  std::string noun_;
  QStringList texts_;
  QPushButton* line_;
  QLabel* whole_;
};

/// In the order of query::TrafficKind.
QStringList names_of_traffic();

/// Text for a tooltip, which would otherwise be read as markup.
QString plain_tip(const QString& text);

}  // namespace landfall::viewer
