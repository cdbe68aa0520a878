// The code that stops a program's scaling, and the heading of the ledger under which it does.
//
// Waiting is no cause, so it goes to what the ranks wait for: the code in which the critical path
// spends more time than the mean rank does.
#pragma once

#include <vector>

#include "runs/scale/study.hpp"

namespace landfall::runs::scale {

/// A limit loses at least `least_share_of_cause` of the largest run against perfect scaling. The
/// greatest loss comes first. Of the study, only the sizes and the kind of problem are read.
std::vector<Limit> find_limits(const Study& study);

}  // namespace landfall::runs::scale
