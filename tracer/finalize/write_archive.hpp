// Turns the job's journals into an OTF2 archive, inside MPI_Finalize.
#pragma once

#include <string>

#include "tracer/preload/membership.hpp"

namespace landfall::tracer {

/// If all ranks are traced: waits for them, calls `end_recording`, and has each convert its own
/// journal. Otherwise, or if anything fails, the journals stay and one rank says so. An `obstacle`
/// is why this rank must not talk to the others, worded to follow "rank 3".
void write_archive_together(Membership& member, std::string obstacle, void (*end_recording)());

}  // namespace landfall::tracer
