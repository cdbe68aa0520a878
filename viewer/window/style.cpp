#include "viewer/window/style.hpp"

#include <QApplication>
#include <QWidget>

#include "scene/text.hpp"
#include "viewer/core/convert.hpp"

namespace landfall::viewer {
namespace {

constexpr const char* style_sheet = R"(
QMainWindow::separator, QSplitter::handle { background: $rule; width: 3px; height: 3px; }
QMenuBar, QStatusBar { background: $panel; }
QMenuBar { border-bottom: 1px solid $rule; padding: 2px; }
QStatusBar { border-top: 1px solid $rule; }
QStatusBar::item { border: none; }
QLabel[role=heading] { font-weight: bold; }
QLabel[role=title] { font-weight: bold; }
QLabel[role=verdict] { padding: 2px 0 4px 0; }
QLabel[role=faint] { color: $faint; }
QLabel[role=gain] { color: $accent; }
QLabel[role=advice] { border-top: 1px solid $rule; padding-top: 6px; qproperty-indent: 0; }
QLabel[role=warning] { color: $warning; background: $caution; border-radius: 5px; padding: 5px; }
QToolButton[role=control] { background: $background; border: 1px solid $rule; border-radius: 3px;
  padding: 2px 0; }
QToolButton[role=control]:hover, QToolButton[role=control]:focus { border-color: $faint; }
QToolButton[role=control]:checked { background: $selection; border-color: $accent; }
QToolButton[role=quiet] { border: none; color: $faint; padding: 2px; }
QWidget#panels QToolButton { background: none; border-color: transparent; color: $faint;
  font-weight: bold; }
QWidget#panels QToolButton:hover { color: $text; }
QWidget#panels QToolButton:checked { background: $rule; color: $text; }
QPushButton[role=warning], QPushButton[role=faint] { border: none; border-radius: 5px;
  padding: 3px 5px; text-align: left; color: $faint; }
QPushButton[role=warning] { color: $warning; background: $caution; }
QFrame#finding { background: $background; border: 2px solid $rule; border-radius: 7px; }
QFrame#finding:hover, QFrame#finding:focus { border-color: $faint; }
QFrame#finding[chosen=true] { border-color: $accent; }
QProgressBar#busy { border: none; background: $rule; }
QProgressBar#busy::chunk { background: $accent; }
QDockWidget::title { background: $panel; padding: 3px 0 3px 12px; }
QTabBar { qproperty-drawBase: 0; }
QTabBar::tab { padding: 3px 10px 5px; color: $faint; border-top: 2px solid transparent; }
QTabBar::tab:hover, QTabBar::tab:selected { color: $text; }
QTabBar::tab:selected { border-top-color: $accent; }
QScrollArea#page > QWidget > QWidget, QWidget#welcome { background: $background; }
QHeaderView { background: $background; }
QHeaderView::section { background: $background; color: $faint; border: none;
  border-bottom: 1px solid $rule; padding: 2px 5px; }
QTableView::item { border: none; }
QTreeView::item { padding: 1px 2px; }
QTableView::item:selected, QTreeView::item:selected { background: $selection; color: $text; }
QPlainTextEdit { background: $panel; font-family: "DejaVu Sans Mono", monospace; }
QAbstractScrollArea::corner { border: none; }
QScrollBar { background: transparent; border: none; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: $handle; border-radius: 3px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 28px; }
QScrollBar::handle:horizontal { min-width: 28px; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
)";

QPalette palette_of(const scene::Theme& theme) {
  QPalette palette(to_qt(theme.panel), to_qt(theme.panel));
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
    palette.setColor(role, to_qt(theme.text));
    palette.setColor(QPalette::Disabled, role, to_qt(blend(theme.faint_text, theme.panel, 0.35)));
  }
  palette.setColor(QPalette::Base, to_qt(theme.background));
  palette.setColor(QPalette::PlaceholderText, to_qt(theme.faint_text));
  palette.setColor(QPalette::Highlight, to_qt(theme.accent));
  palette.setColor(QPalette::HighlightedText, to_qt(ink_on(theme.accent)));
  return palette;
}

}  // namespace

void apply_style(const scene::Theme& theme, QWidget& window) {
  QFont font(scene::font_family);
  font.setPixelSize(scene::Font().size);
  QApplication::setFont(font);
  QApplication::setPalette(palette_of(theme));

  QString sheet = style_sheet;
  const std::initializer_list<std::pair<const char*, scene::Color>> colors{
      {"$background", theme.background},
      {"$panel", theme.panel},
      {"$rule", theme.rule},
      {"$text", theme.text},
      {"$faint", theme.faint_text},
      {"$accent", theme.accent},
      {"$warning", theme.warning},
      {"$caution", blend(theme.background, theme.warning, 0.12)},
      {"$selection", blend(theme.background, theme.accent, 0.2)},
      {"$handle", blend(theme.rule, theme.faint_text, 0.4)}};
  for (const auto& [name, color] : colors) {
    sheet.replace(name, to_qt(color).name());
  }
  window.setStyleSheet(sheet);
}

}  // namespace landfall::viewer
