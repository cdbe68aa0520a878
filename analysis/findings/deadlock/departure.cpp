#include "analysis/findings/deadlock/departure.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/findings/excerpt.hpp"
#include "analysis/parallel.hpp"
#include "shards/sums.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// A call, and the next one from another place.
using Succession = std::pair<CallSite, CallSite>;

/// Calls `visit(succession, time of its first call)` for the thread with the most calls. Polls are
/// left out, since their number follows the waiting.
template <class Visit>
void for_each_succession(const Trace& trace, Rank rank, Visit visit) {
  const Process& process = trace.ranks[rank];
  const auto busiest = std::ranges::max_element(
      process.threads, {}, [](const Thread& thread) { return thread.calls.size(); });
  if (busiest == process.threads.end()) {
    return;
  }
  CallSite last;
  Time last_entered{};
  for (const CallId id : busiest->calls) {
    if (is_poll(trace.region_of({rank, id}))) {
      continue;
    }
    const CallSite site = call_site_of(trace, {rank, id});
    if (last.region.valid() && site != last) {
      visit(Succession{last, site}, last_entered);
    }
    last = site;
    last_entered = process.calls.enter[id];
  }
}

struct NewSuccession {
  Time time{};
  Rank rank;
  CallSite after;
  CallSite usual;
  CallSite instead;
};

/// What has followed one call site on one rank. Positions count the rank's successions.
struct Successors {
  std::set<CallSite> seen;
  CallSite latest;
  std::size_t count = 0;
  std::size_t position = 0;
  std::size_t longest_turn = 0;          ///< Between two visits.
  std::optional<NewSuccession> novelty;  ///< If the latest successor was a new one.
};

std::vector<NewSuccession> last_new_successions(const Trace& trace, Rank rank) {
  // An order is usual after this many turns of its loop. A departure counts only if the record ends
  // within as many turns after it.
  constexpr std::size_t turns = 2;
  std::unordered_map<CallSite, Successors, HashCallSite> by_site;
  std::size_t position = 0;
  for_each_succession(trace, rank, [&](Succession succession, Time time) {
    const auto [after, next] = succession;
    Successors& successors = by_site[after];
    successors.novelty.reset();
    if (successors.seen.insert(next).second && successors.count >= turns) {
      successors.novelty = NewSuccession{time, rank, after, successors.latest, next};
    }
    if (successors.count++ > 0) {
      successors.longest_turn = std::max(successors.longest_turn, position - successors.position);
    }
    successors.latest = next;
    successors.position = position++;
  });
  std::vector<NewSuccession> found;
  for (const auto& [site, successors] : by_site) {
    if (successors.novelty && position - successors.position <= turns * successors.longest_turn) {
      found.push_back(*successors.novelty);
    }
  }
  return found;
}

using RankCounts = std::map<Succession, std::size_t>;

/// How many ranks ever made each of the `candidates`. Collective.
RankCounts count_ranks_making(const Context& context, std::span<const NewSuccession> candidates) {
  std::set<Succession> wanted;
  for (const NewSuccession& one : candidates) {
    wanted.emplace(one.after, one.instead);
  }
  RankCounts counts;
  std::mutex mutex;
  for_each_rank(context.trace, {}, {}, [&](Rank rank) {
    std::set<Succession> made;
    for_each_succession(context.trace, rank, [&](Succession succession, Time /*time*/) {
      if (wanted.contains(succession)) {
        made.insert(succession);
      }
    });
    const std::lock_guard lock(mutex);
    for (const Succession& succession : made) {
      ++counts[succession];
    }
  });
  return shards::sum_by_key(context.exchange, std::move(counts));
}

}  // namespace

std::optional<Deadlock::Departure> find_departure(const Context& context) {
  const Trace& trace = context.trace;
  using Candidates = std::vector<NewSuccession>;
  const auto append = [](Candidates& all, const Candidates& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  Candidates candidates;
  std::mutex mutex;
  for_each_rank(trace, {}, {}, [&](Rank rank) {
    const Candidates own = last_new_successions(trace, rank);
    const std::lock_guard lock(mutex);
    append(candidates, own);
  });
  candidates = context.exchange.reduce(std::move(candidates), append);
  if (candidates.empty()) {
    return std::nullopt;
  }

  const RankCounts counts = count_ranks_making(context, candidates);
  const auto selected =
      static_cast<std::size_t>(std::ranges::count(trace.ranks, true, &Process::selected));
  std::erase_if(candidates, [&](const NewSuccession& one) {
    return 2 * counts.at({one.after, one.instead}) > selected;
  });
  if (candidates.empty()) {
    return std::nullopt;
  }
  const NewSuccession first = std::ranges::min(candidates, {}, [](const NewSuccession& one) {
    return std::tuple(one.time, one.rank, one.after);
  });
  Deadlock::Departure departure{
      .after = first.after, .usual = first.usual, .instead = first.instead};
  for (const NewSuccession& one : candidates) {
    if (one.after == first.after && one.instead == first.instead) {
      departure.ranks.push_back(one.rank);
    }
  }
  std::ranges::sort(departure.ranks);
  if (const std::optional<Step> step = step_at(context, first.time + Duration(1))) {
    departure.step = step->number;
  }
  return departure;
}

}  // namespace landfall::analysis::findings
