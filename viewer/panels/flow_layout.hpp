// Sets widgets side by side at their preferred widths, and starts a new line where one does not
// fit.
#pragma once

#include <QLayout>
#include <memory>
#include <vector>

namespace landfall::viewer {

/// A widget that expands sideways has a line of its own. None is made wider than the layout.
class FlowLayout : public QLayout {
 public:
  /// `gap` lies between neighbours, and between lines.
  FlowLayout(QWidget* parent, QSize gap);

  void addItem(QLayoutItem* item) override { items_.emplace_back(item); }
  int count() const override { return static_cast<int>(items_.size()); }
  QLayoutItem* itemAt(int place) const override;
  QLayoutItem* takeAt(int place) override;

  Qt::Orientations expandingDirections() const override { return {}; }
  bool hasHeightForWidth() const override { return true; }
  int heightForWidth(int width) const override;
  /// That of one line.
  QSize sizeHint() const override;
  void setGeometry(const QRect& room) override;

 private:
  /// For each item; empty for a hidden one.
  std::vector<QRect> boxes_in(const QRect& room) const;

  std::vector<std::unique_ptr<QLayoutItem>> items_;
  QSize gap_;
};

}  // namespace landfall::viewer
