// Finds the MPI library for a `--parallel` module that is not linked to one. The tarball's modules
// are not, since each site installs MPI in a different place, and MPICH's family has several names
// for the library.
#pragma once

#include "cli/launcher.hpp"

namespace landfall::cli {

/// Loads the library into the global scope, for good. It looks beside the launcher that started
/// this process, then where the loader does, and then beside the `mpiexec` on the PATH.
/// Throws if there is none that can be loaded.
void load_mpi_library(MpiFamily family);

}  // namespace landfall::cli
