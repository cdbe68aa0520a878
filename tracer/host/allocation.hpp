// The cores that the batch system or the launcher was told to set aside.
#pragma once

#include "tracer/host/host.hpp"

namespace landfall::tracer {

/// Empty for a job that was simply started on a machine.
Properties describe_allocation();

}  // namespace landfall::tracer
