// The timeline's footer: a key to what occurs in this trace, and a line of notes on this frame.
#pragma once

#include <string>

#include "scene/view.hpp"

namespace landfall::scene {

double footer_height(const TraceIndex& index, const View& view, const Surface& surface);
void draw_footer(const TraceIndex& index, const View& view, const Surface& surface,
                 const std::string& notes, Shapes& out);

}  // namespace landfall::scene
