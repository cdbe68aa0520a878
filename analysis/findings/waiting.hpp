// What late_sender, late_receiver and collective_imbalance share: the waits for a late peer that
// nothing else explains.
#pragma once

#include <string>
#include <vector>

#include "analysis/findings/survey.hpp"

namespace landfall::analysis::findings {

/// Leaves out the time for which the peer was itself held up by an earlier finding's cause, by the
/// tracer, by a wait for a CPU or by a transfer. Call sites with the same late rank merge.
std::vector<Group> waits_worth_reporting(Context& context, Reason reason);

/// A finding with its evidence, and a summary that says who waited for whom `to_do_what`, and what
/// the peer was doing in the worst case.
Finding explain_waits(const Context& context, const Group& group, Kind kind,
                      std::string_view to_do_what);

}  // namespace landfall::analysis::findings
