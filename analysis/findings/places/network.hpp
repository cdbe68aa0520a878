// The findings about where ranks lie on the network.
#pragma once

#include "analysis/findings/costs/call_costs.hpp"

namespace landfall::analysis::findings {

/// slow_transfer: the link of a host, or the uplink of several.
std::vector<Finding> find_slow_links(Context& context, const CallCosts& costs);
/// placement: consecutive ranks on each host would send far less between hosts.
std::vector<Finding> find_scattered_placement(Context& context, const CallCosts& costs);

}  // namespace landfall::analysis::findings
