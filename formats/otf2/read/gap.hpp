// A run whose middle was dropped at the size limit.
#pragma once

#include <vector>

#include "formats/otf2/read/definitions/rank_properties.hpp"
#include "model/selection.hpp"

namespace landfall::formats::otf2 {

/// Notes the gap in `trace`, and returns the time to read for `selection`. Ranks drop different
/// parts, so unless a time was asked for, that is the newest part that all of them still have.
model::TimeRange resolve_gap(const std::vector<RankFacts>& facts, const Timebase& timebase,
                             const model::Selection& selection, model::Trace& trace);

/// The sentence for the user. The trace must have a gap.
std::string describe_gap(const model::Trace& trace);

}  // namespace landfall::formats::otf2
