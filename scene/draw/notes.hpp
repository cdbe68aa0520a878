// The line under the legend.
#pragma once

#include <string>

#include "scene/arrows.hpp"

namespace landfall::scene {

/// What a reader must know so as not to misread this frame. The line may be cut, so what matters
/// most comes first.
std::string notes_on(const Layout& layout, const Arrows& arrows);

}  // namespace landfall::scene
