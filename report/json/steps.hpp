// The summary's `steps` and `roles`.
#pragma once

#include "report/json/values.hpp"

namespace landfall::report {

/// Null where the run has no main loop.
Json steps_json(const analysis::AnalysedRun& run);
Json roles_json(const analysis::AnalysedRun& run);

}  // namespace landfall::report
