// Sessions on another host. All on one host share one connection, so that a user logs in once.
#pragma once

#include "query/session.hpp"

namespace landfall::query::remote {

std::shared_ptr<Session> open_session_there(const Source& source);

}  // namespace landfall::query::remote
