// From a summary's JSON to the type that stands for it.
#pragma once

#include "runs/document.hpp"
#include "runs/summary.hpp"

namespace landfall::runs {

/// What `read_summary` reads.
const Wanted& members_of_summary();
/// All but the tables that no command on many runs reads, such as the matrices.
const Wanted& members_in_detail();

/// Of a row that has a `split`.
analysis::Parts read_parts(const Value& row);
/// Throws if the document is damaged. It leaves `is_saved` false.
Summary read_summary(const Document& document);

}  // namespace landfall::runs
