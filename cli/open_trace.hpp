// Loads the trace that a subcommand was given, with progress and warnings on stderr.
#pragma once

#include <filesystem>
#include <string>

#include "analysis/statistics/statistics.hpp"
#include "analysis/steps/narrowing.hpp"
#include "cli/team.hpp"

namespace landfall::cli {

/// Throws UsageError if the selection or the steps lie outside the trace. `label` opens each
/// warning.
analysis::TraceWithSteps open_trace(const std::filesystem::path& path,
                                    const model::Selection& selection,
                                    const analysis::StepChoice& steps, const Team& team = {},
                                    const std::string& label = "");

/// A loaded trace, or this process's shard of it, with all that is worked out about it.
struct Study {
  Study(const std::filesystem::path& path, const model::Selection& selection,
        const analysis::StepChoice& steps, const Team& team = {}, const std::string& label = "");

  analysis::AnalysedRun run() const { return {trace, analysis, statistics}; }

  model::Trace trace;
  analysis::Analysis analysis;
  analysis::Statistics statistics;

 private:
  Study(analysis::TraceWithSteps loaded, const Team& team);
};

}  // namespace landfall::cli
