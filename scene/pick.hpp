// What lies under a point of the timeline.
#pragma once

#include "scene/layout.hpp"

namespace landfall::scene {

/// How many pixels beside a thin thing still count as on it.
inline constexpr double pick_reach = 3;

/// A point in the gutter gives that row's process. One outside the rows, or on an empty part of a
/// lane, gives nothing.
Item pick(const Layout& layout, Point point);
/// The row of the folded group whose name or mean is there, or null. `pick` then finds only arrows.
const Row* pick_group(const Layout& layout, Point point);

}  // namespace landfall::scene
