// Judges a running job by what its ranks have just done.
#pragma once

#include <optional>

#include "model/pulse.hpp"

namespace landfall::analysis {

/// For how long all ranks have been stuck; empty if any may be able to go on. A journal that may be
/// stale says nothing about its last `staleness`.
std::optional<model::Duration> time_stuck(const model::Pulse& pulse, model::Duration staleness);

/// The one rank that is far less in MPI than all others; invalid if there is none.
model::Rank awaited_rank(const model::Pulse& pulse);

}  // namespace landfall::analysis
