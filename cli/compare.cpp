#include "cli/compare.hpp"

#include <fmt/format.h>

#include <utility>

#include "cli/destination.hpp"
#include "cli/exit_status.hpp"
#include "cli/open_trace.hpp"
#include "cli/terminal.hpp"
#include "cli/trace_options.hpp"
#include "formats/room.hpp"
#include "query/answers/commands.hpp"
#include "runs/compare/outputs.hpp"

namespace landfall::cli {
namespace {

using runs::compare::Answer;

/// One run's figures. Its events are freed on return, so only one run's are ever in memory.
index::Figures figures_to_compare(const CompareOptions& options, const query::Source& source,
                                  const std::string& label, const Team& team) try {
  if (!source.host.empty()) {
    return query::unpack_figures(ask_once(source, query::GetFigures(), label));
  }
  const auto study =
      open_study(source, query::Study::Needs::figures, analysis::Depth::findings, team, label);
  ProgressLine line = team.progress_line();
  index::Figures figures = index::figures_of(study->run(team.progress(line)));
  line.erase();
  tell_hint(study->hint(), team);
  return figures;
} catch (formats::TooLarge& error) {
  error.shortage.fitting.clear();  // `compare` takes no selection.
  throw formats::TooLarge(error.trace, error.shortage, "compare",
                          {options.trace_a, options.trace_b});
}

struct RunToCompare {
  runs::LoadedRun loaded;
  std::optional<index::Figures> figures;  ///< Of a trace.
};

/// Collective. Only the root process gets the run.
std::optional<RunToCompare> load_to_compare(const CompareOptions& options,
                                            const std::filesystem::path& name,
                                            const std::string& label, const Team& team) {
  const query::Source source =
      TraceOptions{name, {.spans_gap = true}, {options.step_marker}}.source(team);
  if (source.host.empty() && runs::is_saved_summary(source.path)) {
    if (!team.is_root()) {
      return std::nullopt;
    }
    RunToCompare run{runs::load_in_detail(source)};
    for (const std::string& warning : run.loaded.summary.warnings) {
      warn(label + warning);
    }
    if (!options.step_marker.empty()) {
      warn(label +
           "a saved summary keeps the steps that it was saved with, whatever --step-at says");
    }
    return run;
  }
  index::Figures figures = figures_to_compare(options, source, label, team);
  if (!team.is_root()) {
    return std::nullopt;
  }
  // No comparison reads these, and they may have a row for each pair of ranks.
  figures.statistics.matrix = {};
  figures.statistics.other_traffic.one_sided_matrix = {};
  figures.statistics.other_traffic.collective_matrix = {};
  return RunToCompare{runs::summarise_in_detail(figures.run(), name), std::move(figures)};
}

struct SideToCompare {
  std::optional<RunToCompare> first;
  runs::compare::Side times;
};

/// Collective. Only the times of the repeated runs are kept.
SideToCompare load_side(const CompareOptions& options, const std::filesystem::path& first,
                        const std::vector<std::filesystem::path>& repeats, const char* label,
                        const Team& team) {
  SideToCompare side{load_to_compare(options, first, label, team)};
  if (side.first) {
    side.times.push_back(runs::compare::time_of(side.first->loaded));
  }
  for (const std::filesystem::path& name : repeats) {
    if (const auto run = load_to_compare(options, name, name.string() + ": ", team)) {
      side.times.push_back(runs::compare::time_of(run->loaded));
    }
  }
  return side;
}

/// Collective. Only the root process gets the result.
std::optional<runs::compare::Result> compare_sides(const CompareOptions& options,
                                                   const Team& team) {
  SideToCompare a = load_side(options, options.trace_a, options.also_before, "A: ", team);
  SideToCompare b = load_side(options, options.trace_b, options.also_after, "B: ", team);
  if (!a.first || !b.first) {
    return std::nullopt;
  }
  // A saved summary has less detail about the code than a trace. If one run is a summary, the other
  // is reduced to one too, or the same code would seem to differ.
  const bool are_traces = a.first->figures && b.first->figures;
  const auto subject_of = [are_traces](RunToCompare& run) -> runs::compare::Subject {
    if (are_traces && run.figures) {
      return {run.loaded.summary.name, std::move(*run.figures)};
    }
    runs::compare::Restored restored = runs::compare::restore(run.loaded.document);
    return {run.loaded.summary.name, std::move(restored.figures), std::move(restored.saved)};
  };
  runs::compare::Result result{subject_of(*a.first), subject_of(*b.first)};
  result.comparison = analysis::compare(result.a.figures.run(), result.b.figures.run(),
                                        are_traces && !options.step_marker.empty());
  result.comparison.knows_starts = (!result.a.saved || result.a.saved->knows_start) &&
                                   (!result.b.saved || result.b.saved->knows_start);
  const std::optional<double>& percent = options.fail_if_slower_percent;
  result.check = runs::compare::check_runs(std::move(a.times), std::move(b.times),
                                           percent ? std::optional(*percent / 100) : std::nullopt);
  return result;
}

}  // namespace

int compare(const CompareOptions& options, const Team& team) {
  if (!team.is_root()) {
    compare_sides(options, team);
    return exit_status::done;
  }
  runs::compare::Check check;
  write_result(options.output, [&](report::Output& output) {
    const std::optional<runs::compare::Result> result = compare_sides(options, team);
    if (!result) {
      return;
    }
    check = result->check;
    if (options.json) {
      write_json(*result, output, options.all ? report::Extent::all : report::Extent::bounded);
    } else {
      output.write(text_of(*result, text_style_for(output, options.all)));
    }
  });
  if (!check.limit || check.answer == Answer::not_slower) {
    return exit_status::done;
  }
  tell("--fail-if-slower: " + reason_for(check));
  return is_open(check.answer) ? exit_status::failed : exit_status::condition_held;
}

}  // namespace landfall::cli
