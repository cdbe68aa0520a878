// The code that stops a program's scaling, and the heading of the ledger under which it does.
//
// Waiting is no cause, so it goes to what the ranks wait for: the code in which the critical path
// spends more time than the mean rank does.
#pragma once

#include <vector>

#include "runs/scale/study.hpp"

namespace landfall::runs::scale {

/// It reads the study's sizes and its kind of problem. The greatest loss comes first.
std::vector<Limit> find_limits(const Study& study);

}  // namespace landfall::runs::scale
