// What the environment says of the job and its threads. Traces get attached to public bug reports,
// so only variables that are listed by their full names are recorded.
#pragma once

#include "tracer/host/host.hpp"

namespace landfall::tracer {

/// The batch system's id for the job, and what OpenMP and the BLAS were told about threads.
///
/// It does not ask OpenMP itself: that would start LLVM's runtime early, which binds the thread. So
/// a count that the program sets with omp_set_num_threads is not seen.
Properties describe_job_variables();

}  // namespace landfall::tracer
