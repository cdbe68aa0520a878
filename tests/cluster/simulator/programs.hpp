// The programs that the simulated ranks run.
#pragma once

#include <string>

#include "tests/cluster/simulator/rank.hpp"

namespace landfall::cluster {

using ProgramMain = void (*)(Rank&);

/// "stencil", "transposes", "wavefront", "master_workers", "multigrid" or "particles".
/// Throws std::invalid_argument for any other name.
ProgramMain program_named(const std::string& name);

}  // namespace landfall::cluster
