// From a summary's JSON to the type that stands for it.
#pragma once

#include "runs/document.hpp"
#include "runs/summary.hpp"

namespace landfall::runs {

/// What `read_summary` reads.
const Wanted& members_of_summary();
/// Throws if the document is damaged. It leaves `is_saved` false.
Summary read_summary(const Document& document);

}  // namespace landfall::runs
