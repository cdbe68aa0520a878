// Works out when, and inside which call, each request completed.
#pragma once

#include "model/process.hpp"

namespace landfall::formats::otf2 {

/// Sets the times that follow from the calls around a request's records. Blocking calls get
/// `timing`. Every call that a request refers to must have its final times.
void derive_completions(model::Process& process, model::Timing timing);

/// Keeps each recorded completion between its posting and its report, and fills in `completed_in`:
/// the call that was running, on the posting or the reporting thread if possible, else on any.
void locate_completions(model::Process& process);

/// Sets `completed` to `never` where the trace does not show that the request completed at all.
void clear_unknown_completions(model::Requests& requests);

}  // namespace landfall::formats::otf2
