// What each unfinished call needs. In doubt a call counts as about to return, so that a job that
// was making progress is never called deadlocked.
//
// Each shard lists what its ranks' last calls lack, judging by their own rows. Every shard then
// checks those needs against its unmatched requests and collectives, and met needs are removed.
#include <set>

#include "analysis/findings/deadlock/blocked_neighbours.hpp"
#include "analysis/findings/deadlock/own_needs.hpp"
#include "analysis/findings/deadlock/posted_envelopes.hpp"
#include "analysis/findings/tally.hpp"
#include "shards/sums.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// Removes the needs that are met. If any one need releases the call, all of them go.
template <class IsMet>
void remove_met_needs(BlockedCall& call, IsMet is_met) {
  std::vector<Need> unmet;
  for (Need& need : call.needs) {
    if (!is_met(need)) {
      unmet.push_back(need);
    }
  }
  const bool released = !call.needs_all && unmet.size() < call.needs.size();
  call.needs = released ? std::vector<Need>() : std::move(unmet);
}

/// The ranks that have entered one collective, and what they called.
struct Entrants {
  std::set<Rank> ranks;
  std::set<RegionId> functions;
  std::set<Rank> roots;
  bool root_is_one = false;

  Entrants& operator+=(const Entrants& more) {
    ranks.insert(more.ranks.begin(), more.ranks.end());
    functions.insert(more.functions.begin(), more.functions.end());
    roots.insert(more.roots.begin(), more.roots.end());
    root_is_one = root_is_one || more.root_is_one;
    return *this;
  }
};

/// The entrants of each collective that some blocked call is in. Collective.
std::map<OperationKey, Entrants> entrants_of(const Context& context, const CallsByRank& calls) {
  std::map<OperationKey, Entrants> operations;
  for (const std::vector<BlockedCall>& of_rank : calls) {
    for (const BlockedCall& call : of_rank) {
      for (const Need& need : call.needs) {
        if (need.what == Awaited::collective) {
          operations.try_emplace(need.operation);
        }
      }
    }
  }
  for (const OperationId id : context.matching.operations()) {
    const auto found = operations.find(context.matching.key_of(id));
    if (found == operations.end()) {
      continue;
    }
    for (const CollectiveRef member : context.matching.members_of(id)) {
      const Rank root = context.trace.ranks[member.rank].collectives.root[member.id];
      found->second += {{member.rank},
                        {call_site_of(context.trace, call_of(context.trace, member)).region},
                        {root},
                        root == member.rank};
    }
  }
  return shards::sum_by_key(context.exchange, std::move(operations));
}

/// In rising order.
std::vector<Rank> absent_from(const Definitions& definitions, CommunicatorId id,
                              const Entrants& entrants) {
  std::vector<Rank> absent = id.valid() ? definitions.members_of(id) : std::vector<Rank>();
  std::erase_if(absent, [&](Rank rank) { return entrants.ranks.contains(rank); });
  std::sort(absent.begin(), absent.end());
  return absent;
}

/// Whether `call` may leave its collective with no further move by others. Also updates `need.peer`
/// and `need.mismatched` from the ranks that have come.
bool may_return(const Trace& trace, const PostingsShown& shown, const BlockedCall& call,
                const Entrants& entrants, Need& need) {
  const bool complete = entrants.ranks.size() >= size_of(trace, need.communicator);
  if (need.is_neighbour && !complete) {
    return entrants.ranks.contains(need.peer) || !has_waited(call);
  }
  if (complete || entrants.root_is_one) {
    need.peer = Rank();
  }
  if (complete) {
    // The two sides of an inter-communicator give different roots.
    const bool inter =
        need.communicator.valid() && trace.definitions.communicators[need.communicator].is_inter();
    need.mismatched = has_waited(call) &&
                      (entrants.functions.size() > 1 || (!inter && entrants.roots.size() > 1));
    return !need.mismatched;
  }
  // A collective with `any_absent` may return without the absent ranks. And its root may have come
  // and gone before the part that has rows.
  const bool certain = need.any_absent ? need.peer.valid() && shown.has_all_rows() : shown.of_all();
  return !certain && !has_waited(call);
}

}  // namespace

BlockedCalls find_blocked_calls(const Context& context) {
  const Trace& trace = context.trace;
  const PostingsShown shown(trace);
  BlockedCalls blocked{CallsByRank(trace.ranks.size())};
  for (const Rank rank : trace.local_ranks()) {
    blocked.by_rank[rank] = last_calls_of(context, shown, rank);
  }
  add_needs_of_locks(context, blocked.by_rank);
  add_needs_of_destinations(context, blocked.by_rank);
  shards::share_by_rank(context.exchange, trace, blocked.by_rank);

  const std::set<Envelope> posted = posted_envelopes(context, blocked.by_rank);
  const std::map<OperationKey, Entrants> entrants = entrants_of(context, blocked.by_rank);
  for (std::vector<BlockedCall>& calls : blocked.by_rank) {
    for (BlockedCall& call : calls) {
      remove_met_needs(call, [&](Need& need) {
        if (need.what != Awaited::collective) {
          return need.what < Awaited::collective &&
                 posted.contains(envelope_of(call.call.rank, need));
        }
        const Entrants& came = entrants.at(need.operation);
        if (!blocked.absent_from.contains(need.operation)) {
          blocked.absent_from[need.operation] =
              absent_from(trace.definitions, need.communicator, came);
        }
        return may_return(trace, shown, call, came, need);
      });
    }
    if (std::any_of(calls.begin(), calls.end(),
                    [](const BlockedCall& call) { return call.needs.empty(); })) {
      calls.clear();
    }
  }
  return blocked;
}

}  // namespace landfall::analysis::findings
