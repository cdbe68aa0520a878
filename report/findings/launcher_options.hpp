// How advice is put for the launcher and the library that the traced job used.
#pragma once

#include <cstdint>
#include <string>

#include "model/trace.hpp"

namespace landfall::report {

/// "with --bind-to none": how to leave the ranks unbound.
std::string way_to_unbind(const model::Run& run);
/// "with --map-by slot:PE=4": how to give each rank that many CPUs.
std::string way_to_give_cpus(const model::Run& run, std::uint64_t cpus);

/// Advice writes Open MPI's settings as options of its mpirun. Under any other launcher, this turns
/// each into the variable that does the same.
std::string fit_settings_to_launcher(const model::Run& run, std::string advice);

}  // namespace landfall::report
