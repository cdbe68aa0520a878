// A run without its events: all that a summary or a comparison is made from.
#pragma once

#include "analysis/analysis.hpp"
#include "analysis/statistics/statistics.hpp"

namespace landfall::index {

/// It has the shape of a shard that holds none of the ranks.
struct Figures {
  model::Trace trace;
  analysis::Analysis analysis;
  analysis::Statistics statistics;

  analysis::AnalysedRun run() const { return {trace, analysis, statistics}; }
};

/// It reads no event.
Figures figures_of(const analysis::AnalysedRun& run);

shards::Bytes pack(const Figures& figures);
/// Validates the figures like those of an index. Throws std::runtime_error.
Figures unpack_figures(std::string_view bytes);

}  // namespace landfall::index
