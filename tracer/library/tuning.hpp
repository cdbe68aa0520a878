// The MPI library's tuning settings. Traces get attached to public bug reports, so only settings on
// an allow-list are recorded, and never a launcher's keys or addresses.
#pragma once

#include "tracer/host/host.hpp"

namespace landfall::tracer {

/// After MPI_Init: the settings that were changed, and what is in force.
Properties describe_tuning();

}  // namespace landfall::tracer
