#include "cli/view.hpp"

#include <fmt/format.h>

#include <system_error>

#include "cli/exec_viewer.hpp"
#include "cli/trace_options.hpp"

namespace landfall::cli {

int view(const ViewOptions& options) {
  const model::Selection& selection = options.selection;
  std::vector<std::string> arguments{fmt::format("--begin-ns={}", selection.time.begin.count()),
                                     fmt::format("--end-ns={}", selection.time.end.count())};
  if (options.follows) {
    arguments.emplace_back("--follow");
  }
  if (selection.spans_gap) {
    arguments.emplace_back("--span-gap");
  }
  for (const model::IdRange<model::Rank> ranks : selection.ranks) {
    arguments.push_back(
        fmt::format("--rank-range={}-{}", ranks.first.index(), ranks.last.previous().index()));
  }
  if (const auto& steps = options.steps.range) {
    arguments.push_back(fmt::format("--step-range={}-{}", steps->first, steps->last));
  }
  if (!options.steps.marker.empty()) {
    arguments.push_back("--step-at=" + options.steps.marker);
  }
  for (const std::filesystem::path& trace : options.traces) {
    if (!TraceOptions{trace}.source().host.empty()) {
      arguments.push_back(trace);
      continue;
    }
    // A mistyped path is better answered here than by an empty window.
    if (std::error_code error; !exists(status(trace, error))) {
      throw std::system_error(error, trace.string());
    }
    arguments.push_back(absolute(trace));
  }
  exec_viewer(find_viewer("the window"), arguments);
}

}  // namespace landfall::cli
