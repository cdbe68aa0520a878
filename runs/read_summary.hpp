// From a summary's JSON to the type that stands for it.
#pragma once

#include "runs/document.hpp"
#include "runs/summary.hpp"

namespace landfall::runs {

/// Enough for 26 neighbours of each of 7,000 ranks. Where all pairs of ranks exchange messages, the
/// whole matrix could take gigabytes.
inline constexpr std::size_t most_matrix_rows = 200'000;

/// What `read_summary` reads.
const Wanted& members_of_summary();
/// What `scale` and `compare` read.
const Wanted& members_in_detail();

/// Of a row that has a `split`.
analysis::Parts read_parts(const Value& row);
/// Throws if the document is damaged.
Summary read_summary(const Document& document);

}  // namespace landfall::runs
