// One open trace with all that is worked out about it. It never changes, so threads may share it.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>

#include "analysis/delays/chains.hpp"
#include "analysis/statistics/statistics.hpp"
#include "scene/index/trace_index.hpp"

namespace landfall::viewer {

/// Where a document comes from, and so how to read it again.
struct Source {
  std::filesystem::path path;
  model::Selection selection;
  analysis::StepChoice steps;
};

struct Document {
  /// Throws model::Cancelled when `progress` asks it to stop.
  Document(Source from, model::Trace loaded, const model::Progress& progress = {},
           std::optional<analysis::Steps> steps = {});
  Document(const Document&) = delete;

  /// The trace's folder, or its file where that has a name of its own.
  std::string name() const;
  analysis::AnalysedRun run() const { return {trace, analysis, statistics}; }
  /// The first call visits every wait, so make it off the GUI thread.
  const analysis::WaitChains& chains() const;

  Source source;
  model::Trace trace;
  analysis::Analysis analysis;
  analysis::Statistics statistics;
  scene::TraceIndex index;

 private:
  mutable std::once_flag has_chains_;
  mutable std::unique_ptr<analysis::WaitChains> chains_;
};

using DocumentPtr = std::shared_ptr<const Document>;

/// Failures throw, naming the file and the cause.
DocumentPtr open_document(const Source& source, const model::Progress& progress);

}  // namespace landfall::viewer
