// Where each step begins and ends, given one call in each.
#pragma once

#include <vector>

#include "analysis/steps/context_tree.hpp"

namespace landfall::analysis::steps {

/// One range for each of `marks`, within `working`. Each ends where the next begins, unless
/// recording was off in between.
std::vector<model::TimeRange> ranges_of_steps(const CallingContextTree& tree,
                                              const std::vector<model::CallId>& marks,
                                              model::TimeRange working);

}  // namespace landfall::analysis::steps
