// Finds each call site or path of one run in another, whose program may have been edited and
// rebuilt.
#pragma once

#include "analysis/compare/comparison.hpp"

namespace landfall::analysis {

/// Every site of either run is in exactly one row. A site that may be any of several stays alone.
std::vector<CallChange> pair_sites(const AnalysedRun& a, const AnalysedRun& b);
/// The same for paths, all of whose frames must be alike.
std::vector<CallChange> pair_paths(const AnalysedRun& a, const AnalysedRun& b);

}  // namespace landfall::analysis
