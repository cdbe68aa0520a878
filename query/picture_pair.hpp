// The picture of two runs, which may lie on different hosts.
#pragma once

#include "query/session.hpp"

namespace landfall::query {

struct NamedSession {
  Session& session;
  std::string name;
};

/// Each part of the first run lies above that of the second, on one scale; their arrivals share a
/// chart. A finding is the first run's, and the second shows the same part of the same step.
Picture render_pair(const std::array<NamedSession, 2>& runs, const Render& request,
                    const model::Progress& progress);

}  // namespace landfall::query
