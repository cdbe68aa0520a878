#include "scene/scene.hpp"

#include <algorithm>
#include <type_traits>

namespace landfall::scene {
namespace {

template <class ShapeType>
void move_down(ShapeType& shape, double distance) {
  if constexpr (std::is_same_v<ShapeType, Line>) {
    shape.from.y += distance;
    shape.to.y += distance;
  } else if constexpr (std::is_same_v<ShapeType, Mark> || std::is_same_v<ShapeType, Label>) {
    shape.at.y += distance;
  } else {
    shape.box.top += distance;
    shape.box.bottom += distance;
  }
}

}  // namespace

void Scene::append_below(Scene other) {
  shapes.emplace_back(Clip{{0, size.height, other.size.width, size.height + other.size.height}});
  for (Shape& shape : other.shapes) {
    std::visit([this](auto& held) { move_down(held, size.height); }, shape);
    shapes.push_back(std::move(shape));
  }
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
