// The time outside MPI, as JSON.
#pragma once

#include "analysis/compare/comparison.hpp"
#include "report/json/values.hpp"

namespace landfall::report {

/// Writes the summary's `sampling`, `functions` and `stretches`.
void write_computing(const analysis::AnalysedRun& run, JsonStream& stream);

/// Null without samples.
Json times_json(const analysis::ActivityTimes& times);
// An object with the time of each activity and the costliest functions. Null without samples.
Json sampled_json(const model::Trace& trace, const analysis::Profile& profile);
Json sampled_json(const model::Trace& trace, const analysis::BriefProfile& profile);

/// Writes the comparison's `functions`.
void write_function_changes(const model::Trace& a, const model::Trace& b,
                            const analysis::Comparison& comparison, JsonStream& stream);

}  // namespace landfall::report
