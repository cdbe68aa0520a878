// Draws many ranks at once from the index's mean rows.
#pragma once

#include "scene/draw/mixer.hpp"
#include "scene/layout.hpp"

namespace landfall::scene {

/// Adds those of `processes` that have a MeanCalls as fine as `grain`, each with its share of the
/// mean of all. Returns the others.
std::vector<ProcessId> add_means(const Layout& layout, const Theme& theme,
                                 std::span<const ProcessId> processes, model::Duration grain,
                                 Mixer& mixer);

}  // namespace landfall::scene
