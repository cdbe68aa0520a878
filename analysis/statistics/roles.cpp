// The rank with the most varied calls represents the first role, and all ranks that resemble it
// belong to that role. This repeats for the remaining ranks. A rank at the edge of a domain makes
// only some of its neighbours' calls, and one that writes the output makes more. Neither should get
// a role of its own, so two ranks resemble each other if half of either one's calls are on paths
// that the other uses too.
#include "analysis/statistics/roles.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "analysis/parallel.hpp"
#include "analysis/recent_entries.hpp"
#include "analysis/thresholds.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// With more roles than this, they are no useful summary, and none is reported.
constexpr std::size_t most_roles = 8;

/// How often a rank makes each call that it makes regularly.
using CallCounts = std::map<CallSite, std::uint64_t>;

CallCounts regular_calls_of(const Trace& trace, const Process& process, TimeRange range) {
  std::unordered_map<CallSite, std::uint64_t, HashCallSite> counts;
  RecentEntries recent(counts);
  for (const Thread& thread : process.threads) {
    for (const CallId call : process.calls.overlapping(thread.calls, range)) {
      ++recent[{process.calls.region[call], process.calls.path[call]}];
    }
  }
  CallCounts regular_calls;
  for (const auto& [site, count] : counts) {
    if (count >= least_for_a_pattern && site.path.valid() &&
        !is_poll(trace.definitions.regions[site.region])) {
      regular_calls.emplace(site, count);
    }
  }
  return regular_calls;
}

bool is_mostly_known(const CallCounts& calls, const CallCounts& to) {
  std::uint64_t known = 0;
  std::uint64_t all = 0;
  for (const auto& [site, count] : calls) {
    known += to.contains(site) ? count : 0;
    all += count;
  }
  return 2 * known >= all;
}

/// Whether both call each MPI function about equally often from each function, though on other
/// lines: as where even ranks send first, and odd ones receive first.
bool mirror_each_other(const Definitions& definitions, const CallCounts& a, const CallCounts& b) {
  using Key = std::tuple<RegionId, PathId, std::string_view>;
  std::map<Key, std::int64_t> differences;
  std::int64_t all = 0;
  for (const auto& [regular_calls, sign] : {std::pair(&a, 1), std::pair(&b, -1)}) {
    for (const auto& [site, count] : *regular_calls) {
      PathId path = site.path;
      while (definitions.sites[definitions.paths[path].site].kind == SiteKind::binding &&
             definitions.paths[path].parent.valid()) {
        path = definitions.paths[path].parent;
      }
      const Path& last = definitions.paths[path];
      differences[{site.region, last.parent, definitions.sites[last.site].function}] +=
          sign * static_cast<std::int64_t>(count);
      all += static_cast<std::int64_t>(count);
    }
  }
  std::int64_t different = 0;
  for (const auto& entry : differences) {
    different += std::abs(entry.second);
  }
  return 4 * different <= all;
}

bool resemble(const Definitions& definitions, const CallCounts& a, const CallCounts& b) {
  return is_mostly_known(a, b) || is_mostly_known(b, a) || mirror_each_other(definitions, a, b);
}

CallSite busiest_of(const std::vector<CallCounts>& representatives, std::size_t role) {
  std::pair<bool, std::uint64_t> most;
  CallSite busiest;
  for (const auto& [site, count] : representatives[role]) {
    const auto sharing =
        std::count_if(representatives.begin(), representatives.end(),
                      [key = site](const CallCounts& one) { return one.contains(key); });
    if (const std::pair weight(sharing == 1, count); weight > most) {
      most = weight;
      busiest = site;
    }
  }
  return busiest;
}

void measure(const Column<Rank, RankTime>& times, Role& role) {
  std::vector<RankTime> own;
  for (const Rank rank : role.ranks) {
    own.push_back(times[rank]);
    role.mean_computing += times[rank].computing / std::ssize(role.ranks);
    role.mean_in_mpi += times[rank].in_mpi / std::ssize(role.ranks);
  }
  role.pop = pop_of(own);
}

}  // namespace

std::vector<Role> find_roles(const Trace& trace, const Column<Rank, RankTime>& times,
                             const Progress& progress, const shards::Exchange& exchange) {
  Column<Rank, CallCounts> regular_calls(trace.ranks.size());
  Column<Rank, std::uint32_t> variety(trace.ranks.size());  // Zero once it has a role.
  for_each_rank(trace, progress, "Finding roles", [&](Rank rank) {
    regular_calls[rank] = regular_calls_of(trace, trace.ranks[rank], times[rank].working);
    variety[rank] = static_cast<std::uint32_t>(regular_calls[rank].size());
  });
  shards::share_by_rank(exchange, trace, variety);

  std::vector<Role> roles;
  std::vector<CallCounts> representatives;
  for (auto most = std::max_element(variety.begin(), variety.end());
       most != variety.end() && *most > 0;
       most = std::max_element(variety.begin(), variety.end())) {
    if (roles.size() == most_roles) {
      return {};
    }
    const Rank representative(static_cast<std::size_t>(most - variety.begin()));
    representatives.push_back(shards::from_rank(exchange, trace, representative,
                                                [&] { return regular_calls[representative]; }));
    Column<Rank, std::uint8_t> joins(trace.ranks.size());
    for_each_rank(trace, progress, "Finding roles", [&](Rank rank) {
      joins[rank] = variety[rank] > 0 &&
                    resemble(trace.definitions, regular_calls[rank], representatives.back());
    });
    shards::share_by_rank(exchange, trace, joins);
    Role& role = roles.emplace_back();
    for (const Rank rank : trace.ranks.ids()) {
      if (joins[rank] != 0) {
        role.ranks.push_back(rank);
        variety[rank] = 0;
      }
    }
  }
  if (roles.size() < 2) {
    return {};
  }
  for (std::size_t role = 0; role < roles.size(); ++role) {
    roles[role].busiest = busiest_of(representatives, role);
    measure(times, roles[role]);
  }
  std::sort(roles.begin(), roles.end(), [](const Role& a, const Role& b) {
    return std::pair(b.ranks.size(), a.ranks.front()) < std::pair(a.ranks.size(), b.ranks.front());
  });
  return roles;
}

const Role* role_played(const std::vector<Role>& roles, Rank rank) {
  const auto found = std::find_if(roles.begin(), roles.end(), [rank](const Role& role) {
    return std::binary_search(role.ranks.begin(), role.ranks.end(), rank);
  });
  return found == roles.end() ? nullptr : &*found;
}

bool is_master_role(const std::vector<Role>& roles, const Role& role) {
  const Role& largest = roles.front();
  return role.ranks.size() < largest.ranks.size() &&
         is_negligible(role.mean_computing, largest.mean_computing);
}

bool is_master(const std::vector<Role>& roles, Rank rank) {
  const Role* role = role_played(roles, rank);
  return role != nullptr && is_master_role(roles, *role);
}

bool has_master(const std::vector<Role>& roles) {
  return std::ranges::any_of(roles, [&](const Role& role) { return is_master_role(roles, role); });
}

}  // namespace landfall::analysis
