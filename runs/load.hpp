// Loads a run's summary from a trace or from a saved `landfall summary --json`.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

#include "analysis/statistics/statistics.hpp"
#include "model/progress.hpp"
#include "query/source.hpp"
#include "runs/document.hpp"
#include "runs/summary.hpp"

namespace landfall::runs {

/// A file is JSON of some other kind, as opposed to a summary that is damaged.
struct NotASummary : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Whether it is to be read as a saved summary and not as a trace: a pipe, or a file that is named
/// or begins as JSON. It takes nothing out of a pipe.
bool is_saved_summary(const std::filesystem::path& path);

/// In one pass, which keeps only what a Summary has. Threads may call it side by side. Throws
/// NotASummary or another std::runtime_error, naming the file and the cause.
Summary load_saved_summary(const std::filesystem::path& file);

/// Either that, or it analyses the trace, here or on its host.
Summary load_summary(const query::Source& source, const model::Progress& progress = {});

/// With its calls, its code and its ranks, which are in the document.
struct LoadedRun {
  Summary summary;
  Document document;  ///< It has `members_in_detail`.
};

LoadedRun load_in_detail(const query::Source& source, const model::Progress& progress = {});
/// Of a trace that has been analysed already.
LoadedRun summarise_in_detail(const analysis::AnalysedRun& run, const std::string& name);

}  // namespace landfall::runs
