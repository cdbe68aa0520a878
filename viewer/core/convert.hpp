// Between Landfall's types and Qt's.
#pragma once

#include <QColor>
#include <QFile>
#include <QPointF>
#include <QSize>
#include <QString>
#include <QWidget>
#include <filesystem>

#include "query/requests.hpp"
#include "report/escape.hpp"
#include "scene/scene.hpp"

namespace landfall::viewer {

/// Text for a widget, with control characters spelled out. Markup is not escaped, so the widget
/// must take plain text.
inline QString shown(std::string_view text) {
  return QString::fromStdString(report::printable(text));
}

inline QColor to_qt(scene::Color color) {
  return QColor::fromRgba(color.argb);
}

inline QString to_qt(const std::filesystem::path& path) {
  return QFile::decodeName(path.c_str());
}

inline std::filesystem::path to_path(const QString& name) {
  return QFile::encodeName(name).toStdString();
}

inline scene::Point to_scene(QPointF point) {
  return {point.x(), point.y()};
}

inline scene::Size to_scene(QSize size) {
  return {static_cast<double>(size.width()), static_cast<double>(size.height())};
}

inline query::Canvas canvas_of(const QWidget& widget, const scene::Theme& theme) {
  return {to_scene(widget.size()), widget.devicePixelRatioF(), &theme == &scene::dark_theme()};
}

}  // namespace landfall::viewer
