// A wildcard receive that was freed or never reported does not say which message it took. It may
// have used up a send on any channel that it covers.
#pragma once

#include <vector>

#include "model/process.hpp"

namespace landfall::model {

/// Whether the request is such a receive. So is one whose envelope the trace lacks altogether.
bool is_unresolved_wildcard(const Requests& requests, RequestId id);

/// In order, the receives that were posted after such a wildcard, on a channel that it covers.
std::vector<RequestId> receives_behind_wildcards(const Process& process);

}  // namespace landfall::model
