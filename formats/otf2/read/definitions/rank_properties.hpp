// What Landfall's own archives say about each rank and about the run's circumstances.
#pragma once

#include <optional>
#include <vector>

#include "formats/otf2/read/definitions/layout.hpp"

namespace landfall::formats::otf2 {

/// What reading a rank's events depends on.
struct RankFacts {
  model::Timing timing = model::Timing::reported;
  std::optional<Ticks> recorded_until;
  std::optional<TickRange> dropped;
  bool has_totals = false;
};

/// Fills in the run, its warnings, and each rank's placement, ending and clock error.
/// The result has an element for each of `layout`.
std::vector<RankFacts> read_rank_properties(const GlobalDefinitions& all,
                                            const std::vector<ProcessLayout>& layout,
                                            model::Trace& trace);

}  // namespace landfall::formats::otf2
