#include "cli/open_trace.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "formats/load.hpp"
#include "model/wording.hpp"
#include "report/text/steps.hpp"

namespace landfall::cli {
namespace {

void check_selection(const std::filesystem::path& path, const model::Trace& trace,
                     const model::Selection& selection, const Team& team) {
  if (selection.time.begin > trace.duration) {
    throw UsageError(fmt::format("--begin: {} ends at {}", path.string(),
                                 model::format_duration(trace.duration)));
  }
  const auto outside = [&trace](model::IdRange<model::Rank> range) {
    return range.first.index() >= trace.ranks.size();
  };
  const std::string size = fmt::format("--ranks: {} has only {}", path.string(),
                                       model::format_count(trace.ranks.size(), "rank"));
  if (std::any_of(selection.ranks.begin(), selection.ranks.end(), outside)) {
    if (std::all_of(selection.ranks.begin(), selection.ranks.end(), outside)) {
      throw UsageError(size);
    }
    team.warn(size);
  }
}

}  // namespace

analysis::TraceWithSteps open_trace(const std::filesystem::path& path,
                                    const model::Selection& selection,
                                    const analysis::StepChoice& steps, const Team& team,
                                    const std::string& label) {
  analysis::TraceWithSteps loaded;
  try {
    ProgressLine line = team.progress_line();
    const model::Progress progress = team.progress(line);
    const auto load = [&](const model::Selection& part) {
      return formats::load_trace(path, part, progress, team.exchange());
    };
    loaded = analysis::load_steps(load, selection, steps, progress, team.exchange());
  } catch (const analysis::NoSuchSteps& error) {
    throw UsageError(report::explain(error, steps, path));
  }
  for (const std::string& warning : loaded.trace.warnings) {
    team.warn(label + warning);
  }
  check_selection(path, loaded.trace, selection, team);
  if (steps.range && loaded.steps &&
      loaded.steps->count <= steps.range->last - steps.range->first) {
    const std::uint64_t count = loaded.steps->first + loaded.steps->count - 1;
    team.warn(report::explain({analysis::NoSuchSteps::Cause::range, count}, steps, path));
  }
  return loaded;
}

Study::Study(const std::filesystem::path& path, const model::Selection& selection,
             const analysis::StepChoice& steps, const Team& team, const std::string& label)
    : Study(open_trace(path, selection, steps, team, label), team) {}

Study::Study(analysis::TraceWithSteps loaded, const Team& team) : trace(std::move(loaded.trace)) {
  ProgressLine line = team.progress_line();
  analysis =
      analysis::analyse(trace, team.progress(line), team.exchange(), std::move(loaded.steps));
  statistics = analysis::gather_statistics(trace, analysis.matching, analysis.split, {},
                                           team.progress(line), team.exchange());
}

}  // namespace landfall::cli
