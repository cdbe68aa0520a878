// Colours the rows by who causes the waiting.
#pragma once

#include "scene/layout.hpp"

namespace landfall::scene {

/// Under Coloring::delays, the calls' colours recede.
Theme theme_for_calls(const View& view, const Theme& theme);

/// A rank that keeps so many others waiting has Theme::delay at full strength.
std::size_t ranks_waiting_at_full_strength(const TraceIndex& index);

/// Lays the delays of all `processes` over a band, whose shapes begin with its strip.
void paint_delays(const Layout& layout, std::span<const ProcessId> processes, model::Duration grain,
                  std::span<Shape> band);

}  // namespace landfall::scene
