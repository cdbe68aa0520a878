// Tells the user what another tool's trace cannot show.
#pragma once

#include "model/trace.hpp"

namespace landfall::formats::otf2 {

/// Gives the reason for `reported` timing, and warns of requests whose completion the tool did not
/// record and of clocks that disagree. The latter also sets each rank's clock error.
void describe_foreign_run(model::Trace& trace);

}  // namespace landfall::formats::otf2
