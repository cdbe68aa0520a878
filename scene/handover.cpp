#include "scene/handover.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <type_traits>

namespace landfall::scene {
namespace {

constexpr std::string_view version = "Landfall scene " LANDFALL_VERSION "\n";

/// Lists a shape's fields to `transfer`, for both directions.
template <class ShapeType, class Transfer>
void transfer_fields(ShapeType& shape, Transfer& transfer) {
  if constexpr (std::is_same_v<std::remove_const_t<ShapeType>, Strip>) {
    transfer.value(shape.box);
    transfer.sequence(shape.cells);
  } else if constexpr (std::is_same_v<std::remove_const_t<ShapeType>, Label>) {
    transfer.value(shape.at);
    transfer.sequence(shape.text);
    transfer.value(shape.color);
    transfer.value(shape.align);
    transfer.value(shape.font);
  } else {
    transfer.value(shape);
  }
}

struct Packer {
  std::string bytes{version};

  template <class Value>
  void value(const Value& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  template <class Sequence>
  void sequence(const Sequence& items) {
    value(items.size());
    bytes.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof items[0]);
  }
};

struct Unpacker {
  std::string_view bytes;

  const char* take(std::size_t count, std::size_t size) {
    if (count > bytes.size() / size) {
      throw std::runtime_error("the picture from `landfall` is cut short");
    }
    const char* const start = bytes.data();
    bytes.remove_prefix(count * size);
    return start;
  }

  template <class Value>
  void value(Value& value) {
    std::memcpy(&value, take(1, sizeof value), sizeof value);
  }

  template <class Sequence>
  void sequence(Sequence& items) {
    std::size_t count = 0;
    value(count);
    const char* const start = take(count, sizeof items[0]);
    items.resize(count);
    std::copy_n(start, count * sizeof items[0], reinterpret_cast<char*>(items.data()));
  }
};

}  // namespace

std::string pack(const Scene& scene) {
  Packer packer;
  packer.value(scene.size);
  packer.value(scene.background);
  for (const Shape& shape : scene.shapes) {
    packer.value(shape.index());
    std::visit([&packer](const auto& held) { transfer_fields(held, packer); }, shape);
  }
  return std::move(packer.bytes);
}

Scene unpack(std::string_view bytes) {
  if (!bytes.starts_with(version)) {
    throw std::runtime_error("`landfall` and `landfall-view` are of different versions");
  }
  const Shapes blanks{Rect(), Strip(), Line(), Mark(), Label(), Clip()};
  Unpacker unpacker{bytes.substr(version.size())};
  Scene scene;
  unpacker.value(scene.size);
  unpacker.value(scene.background);
  while (!unpacker.bytes.empty()) {
    std::size_t kind = 0;
    unpacker.value(kind);
    std::visit([&unpacker](auto& held) { transfer_fields(held, unpacker); },
               scene.shapes.emplace_back(blanks.at(kind)));
  }
  return scene;
}

}  // namespace landfall::scene
