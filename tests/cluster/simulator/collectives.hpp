// The algorithms of collectives, as messages. Scenario::algorithms chooses them by name, and the
// first of each list is the good one. Any other name throws std::out_of_range.
#pragma once

#include "tests/cluster/simulator/rank.hpp"

namespace landfall::cluster {

void barrier(Rank& rank, const Communicator& communicator);

/// "recursive_doubling"; "linear", in which the first rank takes all shares; or "chain".
void run_allreduce(Rank& rank, const Communicator& communicator, Bytes bytes);

/// From the first rank: "binomial" or "linear".
void run_bcast(Rank& rank, const Communicator& communicator, Bytes bytes);

/// "pairwise", or "through_root", in which the first rank gathers and scatters all data.
void run_alltoall(Rank& rank, const Communicator& communicator, Bytes bytes);

}  // namespace landfall::cluster
