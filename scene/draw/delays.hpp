// Colours the rows by who causes the waiting.
#pragma once

#include "scene/layout.hpp"

namespace landfall::scene {

/// The theme for the calls, which is faded under Coloring::delays.
Theme theme_for_calls(const View& view, const Theme& theme);

/// A rank that keeps so many others waiting has Theme::delay at full strength.
std::size_t ranks_waiting_at_full_strength(const TraceIndex& index);

/// Whether delays are drawn: always under Coloring::delays, and otherwise when there are too many
/// rows to spot a late rank by its longer computing.
bool shows_delays(const TraceIndex& index, const View& view);

/// Lays the delays of all `processes` over a band, whose shapes begin with its strip. In the calls'
/// colouring, they take only the upper edge of a band that is tall enough.
void paint_delays(const Layout& layout, std::span<const ProcessId> processes, model::Duration grain,
                  Shapes& band);

}  // namespace landfall::scene
