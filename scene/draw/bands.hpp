// Draws the parts of a row. `grain` is the length below which a block of items is taken whole.
#pragma once

#include "scene/layout.hpp"

namespace landfall::scene {

/// How many of the row's processes the frame draws: in a draft, only some of many.
std::size_t drawn_processes(const Layout& layout, const Row& row);
/// Whether the process sleeps enough for its row to show that. Only such rows search their samples.
bool shows_sleep(const TraceIndex& index, ProcessId process);

/// If the band has no process of its own, each pixel shows the mean of the row's processes.
void draw_calls(const Layout& layout, const Row& row, const Band& band, model::Duration grain,
                Shapes& out);
/// Along a band of calls: true completions, time off the CPU, and the tracer's pauses.
void draw_call_edges(const Layout& layout, ProcessId process, const Band& band,
                     model::Duration grain, Shapes& out);
void draw_regions(const Layout& layout, ProcessId process, const Band& band, model::Duration grain,
                  Shapes& out);
void draw_file_calls(const Layout& layout, ProcessId process, const Band& band,
                     model::Duration grain, Shapes& out);
void draw_flame(const Layout& layout, ProcessId process, const Band& band, model::Duration grain,
                Shapes& out);
void draw_accesses(const Layout& layout, ProcessId process, const Band& band, model::Duration grain,
                   Shapes& out);
void draw_lanes(const Layout& layout, const Row& row, const Band& band, model::Duration grain,
                Shapes& out);

/// One request, from posted through completed to reported, along `y`.
void draw_request(const TimeScale& scale, const model::Process& process, model::RequestId id,
                  double y, double pitch, Color color, Shapes& out);

/// Whether a band of calls is tall enough for marks along its edges, and for those of completions.
bool has_edges(const Band& band);
bool has_completion_marks(const Band& band);
/// Where those marks lie.
Box completion_edge(const Band& band);
Box off_cpu_edge(const Band& band);
Box pause_edge(const Band& band);

}  // namespace landfall::scene
