// The figures by which rows are sorted, and by which a group's worst rank is chosen.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "scene/row_choice.hpp"

namespace landfall::scene {

using Figures = model::Column<ProcessId, double>;

/// In seconds or bytes. Only the cost of the bytes and the critical path grows with the events in
/// `range`.
double figure_of(const TraceIndex& index, Figure figure, ProcessId process, model::TimeRange range);
/// Of all processes.
Figures figures_of(const TraceIndex& index, Figure figure, model::TimeRange range);
/// "1.25 s", "4 MB"
std::string format_figure(Figure figure, double value);

/// Empty for a process outside MPI, and until the causes of waiting are known.
std::span<const analysis::Delay> delays_of(const TraceIndex& index, ProcessId process);

/// Keeps the figures that were last asked for, since each frame of sorted rows needs them.
std::shared_ptr<const Figures> kept_figures_of(const TraceIndex& index, Figure figure,
                                               model::TimeRange range);

}  // namespace landfall::scene
