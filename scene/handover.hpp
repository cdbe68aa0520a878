// Passes a scene from `landfall`, which has no Qt, to `landfall-view`, which paints it as PNG. The
// bytes are a copy of the structs in memory, so both programs must be of the same build.
#pragma once

#include <string>
#include <string_view>

#include "scene/scene.hpp"

namespace landfall::scene {

std::string pack(const Scene& scene);
/// Throws std::runtime_error if `bytes` are cut short or come from another version.
Scene unpack(std::string_view bytes);

}  // namespace landfall::scene
