#include "analysis/ledger/rank_sets.hpp"

#include <algorithm>
#include <set>

#include "analysis/thresholds.hpp"

namespace landfall::analysis::ledger {
namespace {

using namespace model;

/// Whether `some` are one of two or four equal blocks of the host's ranks, in the order of CPUs.
bool fill_a_block(const Trace& trace, std::vector<Rank> of_host, std::span<const Rank> some) {
  std::ranges::stable_sort(of_host, {},
                           [&](Rank rank) { return trace.ranks[rank].placement.allowed_cpus; });
  if (some.size() < 2 || (2 * some.size() != of_host.size() && 4 * some.size() != of_host.size())) {
    return false;
  }
  for (std::size_t first = 0; first < of_host.size(); first += some.size()) {
    if (std::ranges::all_of(std::span(of_host).subspan(first, some.size()),
                            [&](Rank rank) { return std::ranges::binary_search(some, rank); })) {
      return true;
    }
  }
  return false;
}

/// Zero unless `ranks` go through the whole job in equal strides.
std::uint32_t period_of(const Trace& trace, std::span<const Rank> ranks) {
  if (ranks.size() < 3) {
    return 0;
  }
  const std::uint32_t period = ranks[1].index() - ranks[0].index();
  const auto is_off = [period](Rank a, Rank b) { return b.index() - a.index() != period; };
  const bool covers_job =
      ranks.front().index() < period && ranks.back().index() + period >= trace.ranks.size();
  return period > 1 && covers_job && std::ranges::adjacent_find(ranks, is_off) == ranks.end()
             ? period
             : 0;
}

}  // namespace

Column<HostId, std::vector<Rank>> ranks_by_host(const Trace& trace) {
  Column<HostId, std::vector<Rank>> ranks(trace.definitions.hosts.size());
  for (const Rank rank : trace.ranks.ids()) {
    if (const HostId host = trace.ranks[rank].placement.host; host.valid()) {
      ranks[host].push_back(rank);
    }
  }
  return ranks;
}

std::vector<Rank> ranks_on(const Trace& trace, std::span<const HostId> hosts) {
  std::vector<Rank> ranks;
  for (const Rank rank : trace.ranks.ids()) {
    if (std::ranges::binary_search(hosts, trace.ranks[rank].placement.host)) {
      ranks.push_back(rank);
    }
  }
  return ranks;
}

RankSet describe_rank_set(const Trace& trace, std::span<const Rank> ranks) {
  const Column<HostId, std::vector<Rank>> by_host = ranks_by_host(trace);
  RankSet set;
  std::size_t on_those_hosts = 0;
  for (const HostId host : by_host.ids()) {
    const std::vector<Rank>& all = by_host[host];
    const auto among = static_cast<std::size_t>(std::ranges::count_if(
        all, [&](Rank rank) { return std::ranges::binary_search(ranks, rank); }));
    if (among > 1 && all.size() < trace.ranks.size() && is_most(among, all.size())) {
      set.hosts.push_back(host);
      on_those_hosts += among;
    } else if (among == ranks.size() && all.size() < trace.ranks.size() &&
               fill_a_block(trace, all, ranks)) {
      return {RankSet::Pattern::part_of_host, {host}};
    }
  }
  if (!set.hosts.empty() && is_most(on_those_hosts, ranks.size())) {
    set.pattern = RankSet::Pattern::hosts;
    set.has_ranks_elsewhere = on_those_hosts < ranks.size();
    return set;
  }
  const std::uint32_t period = period_of(trace, ranks);
  return {.pattern = period > 0 ? RankSet::Pattern::every_nth : RankSet::Pattern::none,
          .period = period};
}

GroupHosts::GroupHosts(const Trace& trace) : definitions_(trace.definitions) {
  for (const std::vector<Rank>& group : trace.definitions.groups) {
    std::set<HostId> hosts;
    for (const Rank rank : group) {
      hosts.insert(rank.index() < trace.ranks.size() ? trace.ranks[rank].placement.host : HostId());
    }
    hosts.erase(HostId());
    hosts_.emplace_back(hosts.begin(), hosts.end());
  }
}

std::span<const HostId> GroupHosts::of(GroupId group) const {
  return group.valid() ? hosts_[group] : std::span<const HostId>();
}

std::span<const HostId> GroupHosts::of(CommunicatorId communicator) const {
  return of(communicator.valid() ? definitions_.communicators[communicator].group : GroupId());
}

}  // namespace landfall::analysis::ledger
