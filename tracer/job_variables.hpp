// What the environment says of the job and its threads. Traces get attached to public bug reports,
// so each variable is taken by its whole name, and no other is.
#pragma once

#include "tracer/sampling/host.hpp"

namespace landfall::tracer {

/// The batch system's id for the job, and what OpenMP and the BLAS were told about threads.
///
/// It does not ask OpenMP itself: that would start LLVM's runtime early, which binds the thread.
Properties describe_job_variables();

}  // namespace landfall::tracer
