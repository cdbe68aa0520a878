// A reply from another host is input like any other.
#pragma once

#include "query/requests.hpp"

namespace landfall::query::remote {

/// Throws Garbled unless `reply` is of the request's type, and keeps all promises that a window or
/// a command relies on. Text that goes to a terminal as it is gets its control characters spelled
/// out.
void check_reply(const Request& request, Reply& reply);

}  // namespace landfall::query::remote
