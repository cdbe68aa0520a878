// What stands left of the rows: their names, their hosts, and a bar for their figure.
#pragma once

#include "scene/layout.hpp"

namespace landfall::scene {

/// For some of the visible rows, from the top down.
void draw_gutter(const Layout& layout, std::span<const Row> rows, Shapes& out);
/// Names the bars' figure, above them.
void draw_gutter_heading(const Layout& layout, Shapes& out);

}  // namespace landfall::scene
