// Divides what is left of the job's share of the disk among the ranks' files of the archive.
#pragma once

#include <cstdint>

#include "tracer/finalize/private_communicator.hpp"
#include "tracer/preload/membership.hpp"

namespace landfall::tracer {

/// The bytes that this rank may write, in proportion to its journal. Only the first rank asks the
/// file system. Collective.
std::uint64_t bytes_for_own_archive(const PrivateCommunicator& world, const Membership& member);

}  // namespace landfall::tracer
