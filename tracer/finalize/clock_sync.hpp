#pragma once

#include "tracer/finalize/private_communicator.hpp"
#include "tracer/preload/membership.hpp"

namespace landfall::tracer {

/// Collective. Measures the offset from this host's clock to rank 0's, in a number of rounds that
/// grows with the logarithm of the host count. All ranks of a host get exactly the same result.
journal::HostClock synchronize_clocks(const PrivateCommunicator& world, const Membership& member);

}  // namespace landfall::tracer
