// Turns the job's journals into an OTF2 archive, inside MPI_Finalize.
#pragma once

#include "tracer/membership.hpp"

namespace landfall::tracer {

/// If the folder shows that all ranks are traced: waits for them, calls `end_recording`, and has
/// each convert its own journal. Otherwise, or if anything fails, the journals stay and one rank
/// says so.
void write_archive_together(Membership& member, void (*end_recording)());

}  // namespace landfall::tracer
