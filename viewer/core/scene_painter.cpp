#include "viewer/core/scene_painter.hpp"

#include <QBuffer>
#include <QPainter>
#include <QStaticText>
#include <cmath>
#include <cstring>
#include <map>
#include <unordered_map>

#include "report/exports/picture_format.hpp"
#include "report/exports/svg.hpp"
#include "scene/text.hpp"
#include "viewer/core/convert.hpp"

namespace landfall::viewer {

using namespace scene;

namespace {

/// A ruler makes new labels at every zoom, so the texts are dropped when they grow to this many.
constexpr std::size_t most_cached_texts = 8192;

QImage blank_image(int width, int height) {
  QImage image(width, height, QImage::Format_ARGB32_Premultiplied);
  image.fill(Qt::transparent);
  return image;
}

/// An image of the mark, with the mark at its centre.
QImage sprite_of(const Mark& mark, double ratio) {
  const int side = 2 * static_cast<int>(std::ceil((mark.radius + ring_width) * ratio));
  QImage image = blank_image(side, side);
  QPainter painter(&image);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.translate(side / 2.0, side / 2.0);
  painter.scale(ratio, ratio);
  const bool hollow = mark.symbol == Symbol::ring;
  painter.setPen(hollow ? QPen(to_qt(mark.color), ring_width) : QPen(Qt::NoPen));
  painter.setBrush(hollow ? QBrush() : QBrush(to_qt(mark.color)));
  if (hollow || mark.symbol == Symbol::dot) {
    painter.drawEllipse(QPointF(), mark.radius, mark.radius);
    return image;
  }
  QPolygonF triangle;
  for (const Point corner : corners_of({{}, mark.symbol, mark.color, mark.radius})) {
    triangle.append({corner.x, corner.y});
  }
  painter.drawPolygon(triangle);
  return image;
}

/// A tile of slanted lines or, if not `slanted`, of dashes. It is wide, as Qt fills tile by tile.
QBrush pattern_of(Color color, bool slanted, double ratio) {
  const int period = qRound(pattern_period * ratio);
  QImage tile = blank_image(period * 32, period);
  for (int y = 0; y < tile.height(); ++y) {
    for (int x = 0; x < tile.width(); ++x) {
      if (slanted ? (x + y) % period < period / 3 : x % period < period / 2) {
        tile.setPixel(x, y, qPremultiply(color.argb));
      }
    }
  }
  return {tile};
}

}  // namespace

struct ScenePainter::Caches {
  struct Typeface {
    QFont font;
    std::unordered_map<std::string, QStaticText> texts;
  };

  double ratio = 0;
  std::map<std::pair<int, bool>, Typeface> typefaces;
  std::map<std::tuple<Symbol, std::uint32_t, double>, QImage> sprites;
  std::map<std::pair<std::uint32_t, bool>, QBrush> patterns;
};

class ScenePainter::Visitor {
 public:
  Visitor(QImage& image, Caches& caches)
      : pixels_(reinterpret_cast<QRgb*>(image.bits())),
        width_(image.width()),
        clip_(image.rect()),
        painter_(&image),
        caches_(caches),
        ratio_(caches.ratio) {}

  void operator()(const Rect& rect) {
    const QRect box = device(rect.box);
    if (rect.fill == Fill::solid) {
      painter_.fillRect(box, to_qt(rect.color));
    } else if (rect.fill == Fill::hatched) {
      painter_.fillRect(box, pattern(rect.color, true));
    } else if (rect.fill == Fill::outline) {
      outline(box, to_qt(rect.color));
    } else {
      smoothly([&] {
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(to_qt(rect.color));
        painter_.drawRoundedRect(box, corner_radius * ratio_, corner_radius * ratio_);
      });
    }
  }

  /// Strips are most of a frame's pixels, so they are copied straight into the image.
  void operator()(const Strip& strip) {
    const QRect box = device(strip.box);
    const QRect visible = box & clip_;
    if (visible.isEmpty() || strip.cells.empty()) {
      return;
    }
    const auto line = [&](int y) { return pixels_ + std::ptrdiff_t{y} * width_ + visible.left(); };
    const auto count = static_cast<std::size_t>(visible.width());
    const auto skipped = static_cast<std::size_t>(visible.left() - box.left());
    const auto width = static_cast<std::size_t>(box.width());
    if (strip.cells.size() == width) {
      std::memcpy(line(visible.top()), &strip.cells[skipped], count * sizeof(QRgb));
    } else {
      for (std::size_t x = 0; x < count; ++x) {
        line(visible.top())[x] = strip.cells[(skipped + x) * strip.cells.size() / width].argb;
      }
    }
    for (int y = visible.top() + 1; y <= visible.bottom(); ++y) {
      std::memcpy(line(y), line(visible.top()), count * sizeof(QRgb));
    }
  }

  void operator()(const Line& line) {
    const double half = line.width / 2;
    if (line.from.y == line.to.y) {
      const auto [left, right] = std::minmax(line.from.x, line.to.x);
      painter_.fillRect(device({left, line.from.y - half, right, line.from.y + half}),
                        line.dashed ? pattern(line.color, false) : QBrush(to_qt(line.color)));
      return;
    }
    QPen pen(to_qt(line.color), line.width * ratio_, Qt::SolidLine, Qt::FlatCap);
    if (line.dashed) {
      pen.setDashPattern({pattern_period / 2.0 / line.width, pattern_period / 2.0 / line.width});
    }
    painter_.setPen(pen);
    const QLineF segment(device(line.from), device(line.to));
    if (line.from.x == line.to.x) {
      painter_.drawLine(segment);
    } else {
      smoothly([&] { painter_.drawLine(segment); });
    }
  }

  void operator()(const Mark& mark) {
    QImage& sprite = caches_.sprites[{mark.symbol, mark.color.argb, mark.radius}];
    if (sprite.isNull()) {
      sprite = sprite_of(mark, ratio_);
    }
    painter_.drawImage(device(mark.at).toPoint() - QPoint(sprite.width(), sprite.height()) / 2,
                       sprite);
  }

  void operator()(const Label& label) {
    Caches::Typeface& typeface = typeface_of(label.font);
    const auto [entry, is_new] = typeface.texts.try_emplace(label.text);
    QStaticText& text = entry->second;
    if (is_new) {
      text.setTextFormat(Qt::PlainText);
      text.setText(shown(label.text));
      text.prepare({}, typeface.font);
    }
    if (std::exchange(typeface_, &typeface) != &typeface) {
      painter_.setFont(typeface.font);
    }
    painter_.setPen(to_qt(label.color));
    const double before = text.size().width() * static_cast<int>(label.align) / 2;
    painter_.drawStaticText(
        (device(label.at) - QPointF(before, text.size().height() / 2)).toPoint(), text);
  }

  void operator()(const Clip& clip) {
    clip_ = device(clip.box) & painter_.window();
    painter_.setClipRect(clip_);
  }

 private:
  QPointF device(Point point) const { return {point.x * ratio_, point.y * ratio_}; }

  /// Rounds to device pixels, but keeps at least one for any width or height above zero.
  QRect device(const Box& box) const {
    const QPoint corner = device(Point{box.left, box.top}).toPoint();
    const QPoint size = device(Point{box.right, box.bottom}).toPoint() - corner;
    return {corner, QSize(std::max(size.x(), box.width() > 0 ? 1 : 0),
                          std::max(size.y(), box.height() > 0 ? 1 : 0))};
  }

  void outline(QRect box, QColor color) {
    const int width = qRound(outline_width * ratio_);
    box += QMargins(1, 1, 1, 1) * (width / 2);
    for (const int y : {box.top(), box.bottom() + 1 - width}) {
      painter_.fillRect(box.left(), y, box.width(), width, color);
    }
    for (const int x : {box.left(), box.right() + 1 - width}) {
      painter_.fillRect(x, box.top(), width, box.height(), color);
    }
  }

  template <class Draw>
  void smoothly(Draw draw) {
    painter_.setRenderHint(QPainter::Antialiasing);
    draw();
    painter_.setRenderHint(QPainter::Antialiasing, false);
  }

  const QBrush& pattern(Color color, bool slanted) {
    const auto [entry, is_new] = caches_.patterns.try_emplace({color.argb, slanted});
    if (is_new) {
      entry->second = pattern_of(color, slanted, ratio_);
    }
    return entry->second;
  }

  Caches::Typeface& typeface_of(Font font) {
    const auto [entry, is_new] = caches_.typefaces.try_emplace({font.size, font.bold});
    Caches::Typeface& typeface = entry->second;
    if (is_new) {
      typeface.font = QFont(font_family);
      typeface.font.setPixelSize(qRound(font.size * ratio_));
      typeface.font.setBold(font.bold);
      typeface.font.setHintingPreference(QFont::PreferVerticalHinting);
      typeface.font.setStyleStrategy(QFont::NoSubpixelAntialias);
    }
    if (typeface.texts.size() >= most_cached_texts) {
      typeface.texts.clear();
    }
    return typeface;
  }

  QRgb* pixels_;
  int width_;
  QRect clip_;
  QPainter painter_;
  Caches& caches_;
  double ratio_;
  const Caches::Typeface* typeface_ = nullptr;
};

ScenePainter::ScenePainter() : caches_(std::make_unique<Caches>()) {}

ScenePainter::~ScenePainter() = default;

const QImage& ScenePainter::paint(const Scene& scene, double pixel_ratio) {
  if (caches_->ratio != pixel_ratio) {
    *caches_ = {.ratio = pixel_ratio};
  }
  const QSize size = (QSizeF(scene.size.width, scene.size.height) * pixel_ratio).toSize();
  if (image_.size() != size) {
    image_ = QImage(size, QImage::Format_RGB32);
  }
  if (image_.isNull()) {
    return image_;
  }
  image_.setDevicePixelRatio(1);
  image_.fill(scene.background.argb);
  {
    Visitor visitor(image_, *caches_);
    for (const Shape& shape : scene.shapes) {
      std::visit(visitor, shape);
    }
  }
  image_.setDevicePixelRatio(pixel_ratio);
  return image_;
}

std::string png_of(const Scene& scene, double pixel_ratio) {
  QBuffer png;
  if (!ScenePainter().paint(scene, pixel_ratio).save(&png, "PNG")) {
    throw std::runtime_error("the picture does not fit in memory");
  }
  return png.data().toStdString();
}

std::string picture_file_of(const scene::Scene& scene, const std::filesystem::path& name,
                            double pixel_ratio) {
  return report::picture_format_of(name) == report::PictureFormat::svg ? report::svg_of(scene)
                                                                       : png_of(scene, pixel_ratio);
}

}  // namespace landfall::viewer
