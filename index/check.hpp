// Anyone can give a forged index the right checksums. Rows check every number that indexes them, so
// what is left to check here is what the code takes for granted in other ways: spans, searches,
// chains of parents, and the ranges of enumerations.
#pragma once

#include "index/index.hpp"

namespace landfall::index {

// All throw Unusable.

void check_figures(const Figures& figures);
void check_head(const Head& head);
/// It reads most of the tables.
void check_tables(const Figures& whole, const scene::DrawingTables& drawing,
                  const model::Progress& progress);

}  // namespace landfall::index
