#include "cli/export.hpp"

#include <unistd.h>

#include "cli/destination.hpp"
#include "cli/exit_status.hpp"
#include "cli/open_trace.hpp"
#include "cli/terminal.hpp"
#include "report/exports/calls_csv.hpp"
#include "report/exports/csv.hpp"
#include "report/exports/html.hpp"
#include "report/exports/perfetto.hpp"
#include "report/text/time_tree.hpp"

namespace landfall::cli {
namespace {

void write_export(const ExportOptions& options, report::Output& output) {
  if (options.format == ExportFormat::html) {
    const Study study(options.trace, options.selection, options.steps);
    report::write_html(study.run(), output, ProgressLine().progress());
    return;
  }
  if (options.format == ExportFormat::folded) {
    report::write_folded(Study(options.trace, options.selection, options.steps).run(), output);
    return;
  }
  model::Selection selection = options.selection;
  selection.spans_gap = !options.steps.range;  // Rows need no common time, but steps do.
  const auto [trace, steps] = open_trace(options.trace, selection, options.steps);
  ProgressLine line;
  // Progress would garble rows that go to the same terminal.
  const bool rows_on_terminal = output.is_stdout() && isatty(STDOUT_FILENO) != 0;
  const model::Progress progress = rows_on_terminal ? model::Progress() : line.progress();
  if (options.format == ExportFormat::csv) {
    report::write_csv(trace, analysis::match(trace, progress), output, progress);
  } else if (options.format == ExportFormat::accesses) {
    report::write_accesses_csv(trace, output, progress);
  } else if (options.format == ExportFormat::calls) {
    report::write_calls_csv(trace, analysis::analyse(trace, progress, {}, steps), output, progress);
  } else {
    report::write_perfetto(trace, analysis::analyse(trace, progress, {}, steps), output, progress);
  }
}

}  // namespace

int export_trace(const ExportOptions& options) {
  write_result(options.output, [&](report::Output& output) { write_export(options, output); });
  return exit_status::done;
}

}  // namespace landfall::cli
