#include "scene/handover.hpp"

#include <stdexcept>

#include "shards/packing.hpp"

namespace landfall::scene {
namespace {

constexpr std::string_view version = "Landfall scene " LANDFALL_VERSION "\n";

}  // namespace

std::string pack(const Scene& scene) {
  std::string bytes(version);
  shards::Packer{bytes}(scene.size, scene.background, scene.shapes);
  return bytes;
}

Scene unpack(std::string_view bytes) {
  if (!bytes.starts_with(version)) {
    throw std::runtime_error("`landfall` and `landfall-view` are of different versions");
  }
  Scene scene;
  try {
    shards::Unpacker(bytes.substr(version.size()))(scene.size, scene.background, scene.shapes);
  } catch (const shards::OutOfStep&) {
    throw std::runtime_error("the picture from `landfall` is cut short");
  }
  return scene;
}

}  // namespace landfall::scene
