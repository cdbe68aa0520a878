// A picture as plain shapes. The window, PNG, SVG and HTML all draw one of these.
// Coordinates are logical pixels from the top left corner.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace landfall::scene {

struct Color {
  std::uint32_t argb = 0;

  static constexpr Color rgb(std::uint32_t value) { return {0xff000000U | value}; }
  constexpr Color with_alpha(double alpha) const {
    return {(static_cast<std::uint32_t>(alpha * 255) << 24U) | (argb & 0xffffffU)};
  }
  constexpr std::uint32_t alpha() const { return argb >> 24U; }
  constexpr std::uint32_t red() const { return (argb >> 16U) & 0xffU; }
  constexpr std::uint32_t green() const { return (argb >> 8U) & 0xffU; }
  constexpr std::uint32_t blue() const { return argb & 0xffU; }
  friend constexpr bool operator==(Color, Color) = default;
};

struct Point {
  double x = 0;
  double y = 0;
};

struct Size {
  double width = 0;
  double height = 0;
};

struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  constexpr double width() const { return right - left; }
  constexpr double height() const { return bottom - top; }
  constexpr Point middle() const { return {(left + right) / 2, (top + bottom) / 2}; }
  constexpr bool contains(Point point) const {
    return left <= point.x && point.x < right && top <= point.y && point.y < bottom;
  }
};

enum class Fill : std::uint8_t { solid, hatched, outline, rounded };

struct Rect {
  Box box;
  Color color;
  Fill fill = Fill::solid;
};

/// Equally wide, opaque cells side by side: a row of the timeline, one cell to a device pixel.
struct Strip {
  Box box;
  std::vector<Color> cells;
};

struct Line {
  Point from;
  Point to;
  Color color;
  double width = 1;
  bool dashed = false;
};

enum class Symbol : std::uint8_t { dot, ring, up, down, right };

/// A small symbol around `at`. Those that point somewhere are triangles.
struct Mark {
  Point at;
  Symbol symbol = Symbol::dot;
  Color color;
  double radius = 3;
};

enum class Align : std::uint8_t { left, centre, right };

struct Font {
  int size = 12;
  bool bold = false;
};

/// One line of plain text, centred vertically on `at`.
struct Label {
  Point at;
  std::string text;
  Color color;
  Align align = Align::left;
  Font font;
};

/// The shapes that follow are cut to this box, until the next Clip.
struct Clip {
  Box box;
};

using Shape = std::variant<Rect, Strip, Line, Mark, Label, Clip>;
using Shapes = std::vector<Shape>;

struct Scene {
  Size size;
  Color background;
  Shapes shapes;  ///< Back to front.

  /// Grows downwards by `other`.
  void append_below(Scene other);
};

void move_by(Shapes& shapes, Point distance);
/// The corners of a triangular mark.
std::vector<Point> corners_of(const Mark& mark);

/// The distance between the lines of a hatched Rect, and between the dashes of a Line.
inline constexpr int pattern_period = 6;
inline constexpr double corner_radius = 5;
inline constexpr double outline_width = 2;
inline constexpr double ring_width = 1.5;

}  // namespace landfall::scene
