#include "analysis/matching/neighbours.hpp"

#include <algorithm>

#include "analysis/effort.hpp"
#include "analysis/matching/needs.hpp"
#include "analysis/wait_states/arrivals.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// The position of `rank` in `members`, or `members.size()` if it is not there.
std::uint32_t position_of(std::span<const CollectiveRef> members, Rank rank) {
  const auto found = std::ranges::lower_bound(members, rank, {}, &CollectiveRef::rank);
  return static_cast<std::uint32_t>(
      (found != members.end() && found->rank == rank ? found : members.end()) - members.begin());
}

class NeighbourWaits {
 public:
  NeighbourWaits(const Trace& trace, const shards::Exchange& exchange, Matching& matching)
      : trace_(trace), exchange_(exchange), matching_(matching) {}

  void add(CollectiveRef part, const Neighbours& neighbours) {
    const OperationKey key = matching_.key_of(matching_.operation[part.rank][part.id]);
    for (const Rank rank : neighbours.all()) {
      questions_.emplace_back(rank, key);
    }
    const Collectives& rows = trace_.ranks[part.rank].collectives;
    const bool are_unnamed = neighbours.sources.empty() && neighbours.destinations.empty() &&
                             rows.bytes_sent[part.id] + rows.bytes_received[part.id] > 0;
    parts_.push_back({part, questions_.size(), neighbours.has_outsiders || are_unnamed});
  }

  bool is_full() const { return parts_.size() >= rows_per_batch; }

  /// Collective.
  void settle() {
    const std::vector<PeerCall> entries =
        shards::ask(exchange_, trace_, questions_, [this](Rank rank, const OperationKey& key) {
          return entry_into(trace_, matching_, rank, key);
        });
    std::size_t next = 0;
    for (auto& [part, end, lacks_one] : parts_) {
      const Time done = range_of(trace_, part).end;
      PeerCall last = as_peer_call(trace_, call_of(trace_, part));
      for (; next < end; ++next) {
        const PeerCall& entry = entries[next];
        lacks_one = lacks_one || !entry.valid();
        if (entry.valid() && entry.entered > last.entered &&
            entry.entered - trace_.clock_error_between(entry.call.rank, part.rank) <= done) {
          last = entry;
        }
      }
      set_awaited(part, last);
      if (lacks_one) {
        matching_.arrivals.lacking_neighbours[part.rank].push_back(part.id);
      }
    }
    parts_.clear();
    questions_.clear();
  }

 private:
  struct Part {
    CollectiveRef collective;
    std::size_t end_of_questions = 0;
    bool lacks_a_neighbour = false;
  };

  void set_awaited(CollectiveRef part, const PeerCall& last) {
    Arrivals& arrivals = matching_.arrivals;
    const OperationId id = matching_.operation[part.rank][part.id];
    std::uint32_t& awaited = arrivals.awaited[part.rank][part.id];
    if (matching_.is_shared(id)) {
      awaited = static_cast<std::uint32_t>(arrivals.copies.size());
      arrivals.copies.push_back(last);
    } else {
      awaited = position_of(matching_.members_of(id), last.call.rank);
    }
  }

  const Trace& trace_;
  const shards::Exchange& exchange_;
  Matching& matching_;
  std::vector<shards::Addressed<OperationKey>> questions_;
  std::vector<Part> parts_;
};

}  // namespace

PeerCall entry_into(const Trace& trace, const Matching& matching, Rank rank,
                    const OperationKey& key) {
  const OperationId id = matching.operation_at(key);
  const auto members = id.valid() ? matching.members_of(id) : std::span<const CollectiveRef>();
  const std::uint32_t position = position_of(members, rank);
  return position < members.size() ? as_peer_call(trace, call_of(trace, members[position]))
                                   : PeerCall();
}

std::vector<Rank> Neighbours::all() const {
  std::vector<Rank> ranks = sources;
  ranks.insert(ranks.end(), destinations.begin(), destinations.end());
  return ranks;
}

Neighbours neighbours_of(const Process& process, CollectiveId id, EagerLimit eager_limit) {
  const CommunicatorId communicator = process.collectives.communicator[id];
  const auto is_part = [&](const Access& access) {
    return is_with_neighbour(access.kind) && access.context == communicator;
  };
  CallId call = process.collectives.call[id];
  const bool is_unfinished = process.is_unfinished(call);
  if (is_unfinished) {
    const auto last = std::find_if(process.accesses.rbegin(), process.accesses.rend(), is_part);
    call = last != process.accesses.rend() ? last->begun_in : call;
  }
  Neighbours found;
  const auto entered = [&](const Access& access) { return process.calls.enter[access.begun_in]; };
  const Time time = process.calls.enter[call];
  for (const Access& access :
       std::span<const Access>(std::ranges::lower_bound(process.accesses, time, {}, entered),
                               std::ranges::upper_bound(process.accesses, time, {}, entered))) {
    if (access.begun_in != call || !is_part(access)) {
      continue;
    }
    if (!access.peer.valid()) {
      found.has_outsiders = true;
    } else if (access.kind == AccessKind::from_neighbour) {
      found.sources.push_back(access.peer);
    } else {
      found.destinations.push_back(access.peer);
      if (eager_limit.is_exceeded_by(access.bytes_out) && !is_unfinished) {
        found.large_destinations.push_back(access.peer);
      }
    }
  }
  std::ranges::sort(found.sources);
  const auto is_source = [&](Rank rank) { return std::ranges::binary_search(found.sources, rank); };
  std::erase_if(found.destinations, is_source);
  std::erase_if(found.large_destinations, is_source);
  return found;
}

void await_neighbours(const Trace& trace, const shards::Exchange& exchange, Matching& matching) {
  matching.arrivals.lacking_neighbours.resize(trace.ranks.size());
  NeighbourWaits waits(trace, exchange, matching);
  // All shards settle equally often: one that is done goes on for as long as any other asks.
  const auto settle = [&](bool has_more) {
    waits.settle();
    return exchange.any(has_more);
  };
  for (const Rank rank : trace.local_ranks()) {
    const Collectives& rows = trace.ranks[rank].collectives;
    for (const CollectiveId id : rows.ids()) {
      if (rows.shape[id] == CollectiveShape::neighbourhood) {
        waits.add({rank, id}, neighbours_of(trace.ranks[rank], id, matching.eager_limit));
      }
      if (waits.is_full()) {
        settle(true);
      }
    }
  }
  while (settle(false)) {
  }
}

}  // namespace landfall::analysis
