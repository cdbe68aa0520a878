// What the model's headers promise, and every analysis relies on.
#pragma once

#include "model/trace.hpp"

namespace landfall::archives {

/// Throws std::logic_error, naming the first promise that `trace` breaks.
void check_invariants(const model::Trace& trace);

}  // namespace landfall::archives
