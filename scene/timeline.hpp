// One frame of the timeline. Its cost follows the pixels, not the events.
#pragma once

#include "scene/layout.hpp"

namespace landfall::scene {

/// Throws model::Cancelled when `progress` asks it to stop.
Scene draw_timeline(const Layout& layout, const model::Progress& progress = {});

/// Whether a draft of this layout shows less than the finished frame would.
bool draft_is_coarser(const Layout& layout);

}  // namespace landfall::scene
