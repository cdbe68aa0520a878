// What `landfall run` must know of MPI's launchers.
#pragma once

#include <string>
#include <vector>

namespace landfall::cli {

enum class MpiFamily { unknown, open_mpi, mpich };

/// The family of the launcher that started this process, where its environment tells.
MpiFamily family_of_own_launcher();
/// Whether a program of this name, with or without a suffix such as ".mpich", starts MPI jobs.
bool is_launcher_name(const std::string& program);
/// Runs `program --version` to find its family, if it is named like a launcher.
MpiFamily family_of_launcher(const std::string& program);

/// A launcher's line may give its ranks an LD_PRELOAD of their own, which takes the place of the
/// environment's. Appends `tracers` to each such value.
void extend_preloads(std::vector<std::string>& command, const std::string& tracers);

/// Open MPI's launcher gives ranks on other hosts only the variables that it is told to.
/// Returns its command line, with `variables` added for every program in it.
std::vector<std::string> forwarding(std::vector<std::string> command,
                                    const std::vector<std::string>& variables);

}  // namespace landfall::cli
