// From the routes that are slow to the hosts whose links make them so.
#pragma once

#include <span>
#include <vector>

#include "model/ids.hpp"
#include "model/time.hpp"

namespace landfall::analysis::ledger {

using Hosts = std::vector<model::HostId>;

/// A route's transfers of all classes.
struct RouteTotal {
  Hosts hosts;
  model::Duration time{};
  model::Duration expected{};

  /// The links of one network differ less than this, even under their different loads.
  bool is_slow() const { return time >= 2 * expected; }
};

/// The single hosts, and the sets of hosts behind one uplink, that explain the slow routes. A set
/// is to blame if three quarters of its routes to other hosts are slow. One set may have at most
/// half of the hosts, and several sets together a third.
std::vector<Hosts> groups_to_blame(std::size_t hosts, std::vector<RouteTotal> routes);

/// Whether some of `hosts` are among `inside`, and some are not. Both must be sorted.
bool crosses(std::span<const model::HostId> hosts, std::span<const model::HostId> inside);

}  // namespace landfall::analysis::ledger
