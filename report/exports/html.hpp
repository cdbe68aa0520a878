// One page about a run, fit to attach to a bug report.
#pragma once

#include "analysis/statistics/statistics.hpp"
#include "report/call_tree.hpp"
#include "report/exports/output.hpp"
#include "scene/bar_chart.hpp"

namespace landfall::report {

/// The findings with their pictures, the main tables and the run's settings. The page holds no
/// script and loads nothing, and its size does not follow that of the trace.
/// `working` and `steps` are those of the whole run.
void write_html(const analysis::AnalysedRun& run, const scene::TraceIndex& shown,
                const RangeTimes& working, const scene::BarChart& steps, Output& output,
                const model::Progress& progress = {});

}  // namespace landfall::report
