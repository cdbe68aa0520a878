#include "scene/scene.hpp"

#include <algorithm>
#include <iterator>
#include <type_traits>

namespace landfall::scene {
namespace {

void move_point(Point& point, Point by) {
  point = {point.x + by.x, point.y + by.y};
}

template <class ShapeType>
void move_shape(ShapeType& shape, Point by) {
  if constexpr (std::is_same_v<ShapeType, Line>) {
    move_point(shape.from, by);
    move_point(shape.to, by);
  } else if constexpr (std::is_same_v<ShapeType, Mark> || std::is_same_v<ShapeType, Label>) {
    move_point(shape.at, by);
  } else {
    const Box box = shape.box;
    shape.box = {box.left + by.x, box.top + by.y, box.right + by.x, box.bottom + by.y};
  }
}

}  // namespace

void move_by(Shapes& shapes, Point distance) {
  for (Shape& shape : shapes) {
    std::visit([distance](auto& held) { move_shape(held, distance); }, shape);
  }
}

void Scene::append_below(Scene other) {
  shapes.emplace_back(Clip{{0, size.height, other.size.width, size.height + other.size.height}});
  move_by(other.shapes, {0, size.height});
  std::ranges::move(other.shapes, std::back_inserter(shapes));
  size = {std::max(size.width, other.size.width), size.height + other.size.height};
}

std::vector<Point> corners_of(const Mark& mark) {
  const auto [x, y] = mark.at;
  const double wide = mark.radius;
  const double deep = mark.radius * 0.75;
  if (mark.symbol == Symbol::right) {
    return {{x - deep, y - wide}, {x - deep, y + wide}, {x + deep, y}};
  }
  const double to_tip = mark.symbol == Symbol::down ? deep : -deep;
  return {{x - wide, y - to_tip}, {x + wide, y - to_tip}, {x, y + to_tip}};
}

}  // namespace landfall::scene
