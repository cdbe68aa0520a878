// Writes a scene as SVG.
#pragma once

#include <string>

#include "scene/scene.hpp"

namespace landfall::report {

/// One `<svg>` element, which serves as a file of its own or inside an HTML page, beside others.
/// Labels stay text, whatever characters they hold.
std::string svg_of(const scene::Scene& scene);

}  // namespace landfall::report
