#include "analysis/threads/cores.hpp"

#include <cmath>
#include <map>
#include <set>
#include <vector>

#include "analysis/threads/team.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// Whether several ranks are bound so that no two can run on one core.
bool are_bound_apart(const Trace& trace, const std::vector<Rank>& ranks) {
  std::map<std::uint32_t, Rank> owners;
  for (const Rank rank : ranks) {
    for (const std::uint32_t core : trace.ranks[rank].placement.cores) {
      if (owners.try_emplace(core, rank).first->second != rank) {
        return false;
      }
    }
  }
  return ranks.size() > 1;
}

void add_given_cores(const Trace& trace, const std::vector<Rank>& on_host,
                     Column<Rank, RankCores>& cores) {
  const bool is_apart = are_bound_apart(trace, on_host);
  const auto ranks = static_cast<double>(on_host.size());
  for (const Rank rank : on_host) {
    const Placement& placement = trace.ranks[rank].placement;
    const std::set bound(placement.cores.begin(), placement.cores.end());
    RankCores& own = cores[rank];
    own.at_most = placement.host_cpus > 0 ? std::max(1.0, placement.host_cpus / ranks) : 0;
    own.given = std::max({1.0, static_cast<double>(placement.given_cores),
                          placement.given_cores_on_host / ranks,
                          is_apart ? static_cast<double>(bound.size()) : 1});
    own.given = own.at_most > 0 ? std::min(own.given, own.at_most) : own.given;
  }
}

}  // namespace

Column<Rank, RankCores> find_cores(const Trace& trace, const shards::Exchange& exchange) {
  Column<Rank, RankCores> cores(trace.ranks.size());
  for (const Rank rank : trace.local_ranks()) {
    cores[rank].team = team_size(trace.definitions, trace.ranks[rank]);
  }
  shards::share_by_rank(exchange, trace, cores);

  std::map<HostId, std::vector<Rank>> by_host;
  for (const Rank rank : trace.ranks.ids()) {
    by_host[trace.ranks[rank].placement.host].push_back(rank);
  }
  // After a launch_error each process seems to be its host's only rank, and would hold all cores.
  for (const auto& [host, ranks] : by_host) {
    if (host.valid() && trace.run.lone_processes == 0) {
      add_given_cores(trace, ranks, cores);
    }
  }
  for (RankCores& own : cores) {
    own.team =
        own.at_most > 0 ? std::min(own.team, static_cast<std::uint32_t>(own.at_most)) : own.team;
  }
  return cores;
}

}  // namespace landfall::analysis
