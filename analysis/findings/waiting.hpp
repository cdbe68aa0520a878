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

/// The words of a kind of finding about one side of a message.
struct LateSide {
  Kind kind;
  Reason reason;
  std::string_view to_do_what;
  std::string_view does_late;  ///< Follows "Rank 3" in the title.
  std::string_view title_without_rank;
  std::string_view advice;
};

std::vector<Finding> report_late_side(Context& context, const LateSide& side);

}  // namespace landfall::analysis::findings
