// Judges a running job in which no rank has moved for a while. It hangs unless one of the calls
// that its ranks wait in can end with no rank's help.
#pragma once

#include "analysis/analysis.hpp"

namespace landfall::analysis {

/// For how long such a job may stand still and yet be healthy: the time that the transfers under
/// way may need. It is Duration::max() where a rank waits for something of unknown length, such as
/// a file, local work, or a process outside the job. All ranks must be on this shard.
model::Duration longest_healthy_standstill(const model::Trace& trace, const Analysis& analysis);

}  // namespace landfall::analysis
