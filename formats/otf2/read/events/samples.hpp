// The last step for a process's samples, once its calls, pauses and times off are final.
#pragma once

#include "model/process.hpp"

namespace landfall::formats::otf2 {

/// Puts them in order, and drops those in MPI calls, in pauses and with recording off.
void settle_samples(model::Process& process);

}  // namespace landfall::formats::otf2
