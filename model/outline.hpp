#pragma once

#include "model/trace.hpp"

namespace landfall::model {

/// A copy in which no process has events, and that is not divided into shards.
Trace outline_of(const Trace& trace);

}  // namespace landfall::model
