// The last step for a process's samples, once its calls, pauses and times off are final.
#pragma once

#include "model/trace.hpp"

namespace landfall::formats::otf2 {

/// Puts them in order, and drops those in MPI calls, in pauses and with recording off.
void finish_samples(model::Process& process);

/// Once the trace has all its paths: see Sample::note_stack_is_in.
void interpret_stacks(model::Trace& trace);

}  // namespace landfall::formats::otf2
