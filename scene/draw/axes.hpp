// What frames the rows: the minimap and the rulers.
#pragma once

#include "scene/layout.hpp"

namespace landfall::scene {

/// The whole run, as each Category's share of the ranks' time, with the view marked on it.
void draw_minimap(const Layout& layout, Shapes& out);
/// A box for each step or, where they are thin, from each round number to the next.
void draw_step_ruler(const Layout& layout, Shapes& out);
/// Labels centred on `y`, and grid lines through `grid`.
void draw_ruler(const TimeScale& scale, double y, const Box& grid, const Theme& theme, Shapes& out);
/// Fills the room that the shorter of two runs leaves, and says by how much it is shorter.
void draw_time_saved(const Layout& layout, Shapes& out);

}  // namespace landfall::scene
