// Validates replies from another host, which are untrusted input.
#pragma once

#include "query/requests.hpp"

namespace landfall::query::remote {

/// Throws Garbled unless `reply` has the type that the request names, and all that a window or a
/// command assumes of it holds. Control characters in text for a terminal are escaped.
void check_reply(const Request& request, Reply& reply);

}  // namespace landfall::query::remote
