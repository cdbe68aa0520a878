// MPI_Finalize and MPI_Abort, which end the recording.
#pragma once

namespace landfall::tracer {

/// Has MPI_Finalize convert the journals. Call it in MPI_Init, once the rank has joined its job.
void register_finalize_callback();

}  // namespace landfall::tracer
