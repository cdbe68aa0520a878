// Where a hang began: the ranks that left their usual order of calls just before it.
#pragma once

#include <optional>

#include "analysis/findings/context.hpp"
#include "analysis/findings/deadlock/figures.hpp"

namespace landfall::analysis::findings {

/// A rank departs where it follows a call of a loop with one that it had never made there, and
/// never comes back to the usual order. What most ranks do is no departure, such as leaving the
/// loop at its end. The earliest departure counts. Collective.
std::optional<Deadlock::Departure> find_departure(const Context& context);

}  // namespace landfall::analysis::findings
