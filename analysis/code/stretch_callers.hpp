// Which functions were running during a stretch, from the paths of the calls around it.
//
// A function on both paths may have returned and been called again: in a loop of `compute();
// exchange();` both calls are in `exchange`. So the function in which the paths part counts only if
// the second call stands later in it. Otherwise the loop may be in any caller, and the stretch goes
// to the nearest caller that makes other MPI calls too, since those calls would show if it had
// returned. A caller is passed over if this place has been seen as both its first and its last MPI
// call, as happens when only other ranks make its other calls.
#pragma once

#include <span>

#include "analysis/code/computing.hpp"

namespace landfall::analysis {

/// Sets `callers` of each stretch.
void find_callers(const model::Definitions& definitions, std::span<StretchRow> stretches);

}  // namespace landfall::analysis
