// Where a hang began: the ranks that left their usual order of calls just before it.
#pragma once

#include <optional>

#include "analysis/findings/context.hpp"
#include "analysis/findings/deadlock/figures.hpp"

namespace landfall::analysis::findings {

/// A rank departs from its usual order when a call in a loop is followed by one that has never
/// followed it before, and the usual order does not return. What most ranks do, such as leaving the
/// loop at its end, is no departure. The earliest one is returned. Collective.
std::optional<Deadlock::Departure> find_departure(const Context& context);

}  // namespace landfall::analysis::findings
