#include "cli/export.hpp"

#include <unistd.h>

#include "cli/destination.hpp"
#include "cli/exit_status.hpp"
#include "cli/open_trace.hpp"
#include "cli/terminal.hpp"
#include "report/exports/calls_csv.hpp"
#include "report/exports/csv.hpp"
#include "report/exports/files_csv.hpp"
#include "report/exports/html.hpp"
#include "report/exports/perfetto.hpp"
#include "report/exports/phases_csv.hpp"
#include "report/exports/samples_csv.hpp"
#include "report/exports/steps_csv.hpp"
#include "report/text/time_tree.hpp"

namespace landfall::cli {
namespace {

using analysis::Depth;
using query::Study;

/// How much of the analysis each format shows.
Depth depth_for(ExportFormat format) {
  switch (format) {
    case ExportFormat::csv:
    case ExportFormat::accesses:
      return Depth::timeline;
    case ExportFormat::calls:
    case ExportFormat::steps:
    case ExportFormat::samples:
    case ExportFormat::files:
    case ExportFormat::file_calls:
    case ExportFormat::folded:
      return Depth::waits;
    case ExportFormat::phases:
      return Depth::ledger;
    default:
      return Depth::findings;
  }
}

/// Whether the format needs only sums, which an index provides without reading events.
bool shows_only_sums(ExportFormat format) {
  return format == ExportFormat::phases || format == ExportFormat::files ||
         format == ExportFormat::folded;
}

void write_study(Study& study, ExportFormat format, report::Output& output,
                 const model::Progress& progress) {
  const model::Trace& trace = study.trace();
  const analysis::Analysis& analysis = study.analysis();
  switch (format) {
    case ExportFormat::csv:
      return analysis.depth == Depth::timeline
                 ? report::write_csv(trace, analysis::match(trace, progress), output, progress)
                 : report::write_csv(trace, analysis.matching, output, progress);
    case ExportFormat::accesses:
      return report::write_accesses_csv(trace, output, progress);
    case ExportFormat::calls:
      return report::write_calls_csv(trace, analysis, output, progress);
    case ExportFormat::steps:
      return report::write_steps_csv(trace, analysis, output, progress);
    case ExportFormat::samples:
      return report::write_samples_csv(trace, analysis, output, progress);
    case ExportFormat::phases:
      return report::write_phases_csv(study.run(progress), output);
    case ExportFormat::files:
      return report::write_files_csv(study.run(progress), output);
    case ExportFormat::file_calls:
      return report::write_file_calls_csv(trace, analysis, output, progress);
    case ExportFormat::folded:
      return report::write_folded(study.run(progress), output);
    case ExportFormat::perfetto:
      return report::write_perfetto(trace, analysis, output, progress);
    case ExportFormat::html:
      return report::write_html(study.run(progress), study.drawing(progress),
                                *study.times_in(analysis.efficiency.working, progress),
                                study.chart_of_steps(progress), output, progress);
  }
}

void write_export(const ExportOptions& options, report::Output& output) {
  const ExportFormat format = options.format;
  query::Source source = options.trace.source_here("export");
  if (format != ExportFormat::html && format != ExportFormat::steps && !shows_only_sums(format)) {
    // These formats have a row for each event, so they include the part before a dropped middle.
    source.selection.spans_gap = !source.steps.range;
  }
  const auto study =
      open_study(source, shows_only_sums(format) ? Study::Needs::figures : Study::Needs::events,
                 depth_for(format));
  tell_hint(study->hint());
  if (format == ExportFormat::steps && !study->analysis().steps) {
    warn("no main loop was found, so there are no rows; --step-at says what marks a step");
  }
  ProgressLine line;
  // Progress would garble rows that go to the same terminal.
  const bool rows_on_terminal = output.is_stdout() && isatty(STDOUT_FILENO) != 0;
  write_study(*study, format, output, rows_on_terminal ? model::Progress() : line.progress());
}

}  // namespace

int export_trace(const ExportOptions& options) {
  write_result(options.output, [&](report::Output& output) { write_export(options, output); });
  return exit_status::done;
}

}  // namespace landfall::cli
