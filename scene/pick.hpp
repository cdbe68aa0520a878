// What lies under a point of the timeline.
#pragma once

#include "scene/layout.hpp"

namespace landfall::scene {

/// How many pixels beside a thin thing still count as on it.
inline constexpr double pick_reach = 3;

/// In the gutter that is a process. Nothing outside the rows, and where a lane is empty.
Item pick(const Layout& layout, Point point);
/// The row of the folded group whose name or mean is there, or null. `pick` then finds only arrows.
const Row* pick_group(const Layout& layout, Point point);

}  // namespace landfall::scene
