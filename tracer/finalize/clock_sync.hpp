#pragma once

#include "tracer/finalize/team.hpp"
#include "tracer/preload/membership.hpp"

namespace landfall::tracer {

/// Collective. Measures how this rank's host stands to rank 0's clock, in a number of rounds that
/// grows with the logarithm of the host count. All ranks of a host get the very same result.
journal::HostClock synchronize_clocks(const Team& world, const Membership& member);

}  // namespace landfall::tracer
