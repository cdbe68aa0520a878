// One rank's table of dependencies: for each of its requests, collectives and links, the call of
// another rank without which it may be unable to end. That includes the calls that came in time.
//
// This is all that a pass knows of other ranks' events without asking (see
// analysis/matching/peers.hpp). It reads the same whether the peer is on this shard or on another.
#pragma once

#include "analysis/matching/matching.hpp"
#include "analysis/matching/needs.hpp"
#include "analysis/wait_states/arrivals.hpp"

namespace landfall::analysis {

/// A cheap view. `rank` must be local.
class Dependencies {
 public:
  Dependencies(const model::Trace& trace, const Matching& matching, model::Rank rank)
      : trace_(trace),
        matching_(matching),
        process_(trace.ranks[rank]),
        partners_(matching.partner[rank]),
        rank_(rank) {}

  /// The call that posted the other side of a send or receive; invalid if there is none.
  [[gnu::always_inline]] PeerCall of(model::RequestId id) const {
    PeerCall peer = entry_of(id);
    if (peer.valid()) {
      peer.site = trace_.is_local(peer.call.rank) ? call_site_of(trace_, peer.call)
                                                  : copy_of(partners_[id]).site;
    }
    return peer;
  }

  /// The same without the call site, which saves reading two of the peer's columns.
  [[gnu::always_inline]] PeerCall entry_of(model::RequestId id) const {
    const model::RequestId row = partners_[id];
    if (!row.valid()) {
      return {};
    }
    const model::Rank rank = process_.requests.peer[id];
    if (!trace_.is_local(rank)) {
      return {{rank, copy_of(row).posted_in}, {}, copy_of(row).posted};
    }
    const model::Process& peer = trace_.ranks[rank];
    const model::CallId call = peer.requests.posted_in[row];
    return {{rank, call}, {}, peer.calls.enter[call]};
  }

  /// The last rank to enter a collective before this one finished it, which may be this rank
  /// itself. A Bcast or a Gather lets some ranks go before all have come.
  [[gnu::always_inline]] PeerCall of(model::CollectiveId id) const {
    return member_at(trace_, matching_, operation(id), matching_.arrivals.awaited[rank_][id]);
  }

  /// Whether a send or receive may have waited for a peer whose part the trace does not show.
  [[gnu::always_inline]] bool lacks_peer(model::RequestId id) const {
    const model::RequestTraits traits = process_.requests.traits[id];
    return traits.kind <= model::RequestKind::receive && !partners_[id].valid() &&
           traits.mode != model::SendMode::buffered && traits.outcome != model::Outcome::cancelled;
  }

  /// The same, for a collective.
  bool lacks_peer(model::CollectiveId id) const {
    if (process_.collectives.shape[id] == model::CollectiveShape::neighbourhood) {
      return std::ranges::binary_search(matching_.arrivals.lacking_neighbours[rank_], id);
    }
    const model::CommunicatorId communicator = process_.collectives.communicator[id];
    return matching_.arrivals.operations[operation(id)].members < size_of(trace_, communicator) ||
           has_outsiders(communicator);
  }

  bool is_unpaired(model::RequestId id) const { return matching_.is_unpaired({rank_, id}); }
  bool has_outsiders(model::CommunicatorId id) const {
    return id.valid() && matching_.arrivals.has_outsiders[id] != 0;
  }

  const EagerLimit& eager_limit() const { return matching_.eager_limit; }
  const Links& links() const { return matching_.links[rank_]; }

  /// The other side, by which to ask its rank for more.
  model::RequestRef partner(model::RequestId id) const {
    return matching_.partner_of(trace_, {rank_, id});
  }

  /// When nothing but the transfer was left to do for a request. An eager send needs no receive.
  model::Time both_posted(model::RequestId id) const {
    const model::Time posted = process_.posted(id);
    const PeerCall peer = entry_of(id);
    const bool eager = process_.requests.traits[id].kind == model::RequestKind::send &&
                       peer.entered > process_.requests.completed[id];
    return !peer.valid() || eager ? posted : std::max(posted, peer.entered);
  }

  std::uint64_t bytes_received(model::RequestId id) const {
    return matching_.bytes_received(trace_, {rank_, id});
  }

  OperationId operation(model::CollectiveId id) const { return matching_.operation[rank_][id]; }
  Attendance attendance(model::CollectiveId id) const {
    return attendance_of(trace_, matching_, operation(id));
  }

 private:
  [[gnu::always_inline]] const RemoteRequest& copy_of(model::RequestId row) const {
    return matching_.remote[rank_].requests[row.index()];
  }

  const model::Trace& trace_;
  const Matching& matching_;
  const model::Process& process_;
  const model::Column<model::RequestId, model::RequestId>& partners_;
  model::Rank rank_;
};

}  // namespace landfall::analysis
