#include "analysis/ledger/routes.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"

namespace landfall::analysis::ledger {
namespace {

using namespace model;

/// The sets of hosts that quick routes join, as far as they have several.
std::vector<Hosts> joined_by_quick_routes(std::size_t hosts, std::span<const RouteTotal> routes) {
  Column<HostId, HostId> leaders(hosts);
  const auto leader_of = [&](HostId host) {
    HostId leader = host;
    while (leaders[leader].valid()) {
      leader = leaders[leader];
    }
    return leader == host ? host : leaders[host] = leader;
  };
  for (const RouteTotal& route : routes) {
    for (const HostId host : route.is_slow() ? Hosts() : route.hosts) {
      if (const HostId own = leader_of(host), first = leader_of(route.hosts.front());
          own != first) {
        leaders[own] = first;
      }
    }
  }
  std::map<HostId, Hosts> by_leader;
  for (const HostId host : leaders.ids()) {
    by_leader[leader_of(host)].push_back(host);
  }
  std::vector<Hosts> sets;
  for (auto& entry : by_leader) {
    if (entry.second.size() > 1) {
      sets.push_back(std::move(entry.second));
    }
  }
  return sets;
}

struct Suspect {
  Hosts hosts;
  std::set<std::size_t> slow_routes;
  Duration excess{};
};

/// Single hosts and sets of them, most of whose routes to the others are slow. The one that
/// explains most comes first, and of equals the smallest.
std::vector<Suspect> suspects_among(std::size_t hosts, std::span<const RouteTotal> routes) {
  Column<HostId, std::vector<std::size_t>> routes_of(hosts);
  for (std::size_t at = 0; at < routes.size(); ++at) {
    for (const HostId host : routes[at].hosts) {
      routes_of[host].push_back(at);
    }
  }
  std::vector<Hosts> sets;
  for (const HostId host : routes_of.ids()) {
    sets.push_back({host});
  }
  std::ranges::move(joined_by_quick_routes(hosts, routes), std::back_inserter(sets));

  std::vector<Suspect> suspects;
  for (Hosts& set : sets) {
    std::set<std::size_t> crossing;
    for (const HostId host : set) {
      std::ranges::copy_if(routes_of[host], std::inserter(crossing, crossing.end()),
                           [&](std::size_t at) { return crosses(routes[at].hosts, set); });
    }
    Suspect suspect{std::move(set)};
    for (const std::size_t at : crossing) {
      if (routes[at].is_slow()) {
        suspect.slow_routes.insert(at);
        suspect.excess += routes[at].time - routes[at].expected;
      }
    }
    if (suspect.excess > Duration::zero() && is_most(suspect.slow_routes.size(), crossing.size())) {
      suspects.push_back(std::move(suspect));
    }
  }
  std::ranges::stable_sort(suspects, {}, [](const Suspect& suspect) {
    return std::pair(-suspect.excess, suspect.hosts.size());
  });
  return suspects;
}

}  // namespace

std::vector<Hosts> groups_to_blame(std::size_t hosts, std::vector<RouteTotal> routes) {
  std::set<HostId> in_use;
  Duration busiest{};
  for (const RouteTotal& route : routes) {
    in_use.insert(route.hosts.begin(), route.hosts.end());
    busiest = std::max(busiest, route.expected);
  }
  // A few small messages pass a narrow link as quickly as a wide one, so a quick route with little
  // traffic is no evidence of a sound link.
  std::erase_if(routes, [&](const RouteTotal& route) {
    return !route.is_slow() && share(route.expected, busiest) < trifling_share;
  });

  // Each further suspect must owe half of its excess to routes that no earlier one explains.
  std::vector<Hosts> groups;
  std::set<HostId> blamed;
  std::set<std::size_t> explained;
  const std::vector<Suspect> suspects = suspects_among(hosts, routes);
  for (const Suspect& suspect : suspects) {
    Duration its_own{};
    for (const std::size_t at : suspect.slow_routes) {
      its_own += explained.contains(at) ? Duration::zero() : routes[at].time - routes[at].expected;
    }
    if (2 * its_own > suspect.excess && !is_negligible(its_own, suspects.front().excess) &&
        2 * suspect.hosts.size() <= in_use.size()) {
      groups.push_back(suspect.hosts);
      blamed.insert(suspect.hosts.begin(), suspect.hosts.end());
      explained.insert(suspect.slow_routes.begin(), suspect.slow_routes.end());
    }
  }
  // Many links do not break at once. If many seem slow, the cause is the network's load or its
  // topology.
  const bool are_many =
      groups.size() > 1 &&
      static_cast<double>(blamed.size()) > dominant_share * static_cast<double>(in_use.size());
  return are_many ? std::vector<Hosts>() : groups;
}

bool crosses(std::span<const HostId> hosts, std::span<const HostId> inside) {
  const auto is_inside = [&](HostId host) { return std::ranges::binary_search(inside, host); };
  return std::ranges::any_of(hosts, is_inside) && !std::ranges::all_of(hosts, is_inside);
}

}  // namespace landfall::analysis::ledger
