#include "tracer/host/allocation.hpp"

#include <strings.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "formats/journal/system/environment.hpp"
#include "formats/otf2/names.hpp"

namespace landfall::tracer {
namespace {

long number_in_variable(const char* name) {
  return std::atol(formats::journal::variable(name).c_str());
}

/// The N of Open MPI's `--map-by slot:PE=N`, which counts cores.
long cores_by_open_mpi() {
  for (const char* name :
       {"OMPI_MCA_rmaps_base_mapping_policy", "PRTE_MCA_rmaps_default_mapping_policy"}) {
    const std::string policy = formats::journal::variable(name);
    if (const char* found = strcasestr(policy.c_str(), "PE=")) {
      return std::atol(found + std::strlen("PE="));
    }
  }
  return 0;
}

}  // namespace

Properties describe_allocation() {
  namespace rank_property = formats::otf2::rank_property;
  // On many clusters Slurm counts hardware threads as CPUs, but one thread is enough to use a core.
  const long per_core = hardware_threads_per_core();
  Properties properties;
  for (const auto& [name, cores] :
       {std::pair(
            rank_property::given_cores,
            std::max(number_in_variable("SLURM_CPUS_PER_TASK") / per_core, cores_by_open_mpi())),
        {rank_property::given_cores_on_host,
         number_in_variable("SLURM_CPUS_ON_NODE") / per_core}}) {
    if (cores > 0) {
      properties[name] = std::to_string(cores);
    }
  }
  return properties;
}

}  // namespace landfall::tracer
