// A run without its events: all that a summary or a comparison is made from.
#pragma once

#include "analysis/analysis.hpp"
#include "analysis/statistics/statistics.hpp"

namespace landfall::index {

/// What a shard would hold that has none of the ranks.
struct Figures {
  model::Trace trace;
  analysis::Analysis analysis;
  analysis::Statistics statistics;

  analysis::AnalysedRun run() const { return {trace, analysis, statistics}; }
};

/// It reads no event.
Figures figures_of(const analysis::AnalysedRun& run);

shards::Bytes pack(const Figures& figures);
/// Checks them as those of an index are. Throws std::runtime_error.
Figures unpack_figures(std::string_view bytes);

}  // namespace landfall::index
