// Checks that keep a forged index from crashing Landfall, since anyone can compute the checksums.
// They cannot tell invented figures from true ones. model::Rows already checks every subscript, so
// these cover what the code assumes in other ways: spans, sorted columns, chains of parents, and
// the ranges of enumerations.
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
