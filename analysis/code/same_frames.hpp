// Finds the call paths that read alike, though their return addresses differ.
#pragma once

#include "model/definitions.hpp"

namespace landfall::analysis {

/// For each path, the first whose frames have the same functions, files, lines and modules. Without
/// lines, a function has many addresses. Language bindings do not count.
model::Column<model::PathId, model::PathId> first_with_same_frames(
    const model::Definitions& definitions);

}  // namespace landfall::analysis
