// Pairs each send with its receive, and gathers the ranks' parts of each collective operation.
//
// The result holds the table of dependencies of each of the shard's ranks; passes read it through
// analysis/matching/dependencies.hpp. A row about a local peer is only an index into that peer's
// columns. A row about a peer on another shard is a copy of the few facts that every pass needs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <vector>

#include "analysis/code/call_site.hpp"
#include "analysis/matching/needs.hpp"
#include "model/progress.hpp"
#include "model/trace.hpp"
#include "shards/exchange.hpp"

namespace landfall::analysis {

/// One collective operation, on all of its ranks. Each shard numbers those of its own ranks.
using OperationId = model::Id<struct OperationTag>;

/// Names a collective operation alike on all shards.
struct OperationKey {
  model::CommunicatorId communicator;
  model::Rank owner;        ///< Valid where each rank has a communicator of its own under this id.
  std::uint64_t place = 0;  ///< How many came before it on the communicator.

  friend auto operator<=>(const OperationKey&, const OperationKey&) = default;
};

/// A call that another rank may have to wait for: it posted a message or entered a collective.
struct PeerCall {
  model::CallRef call;
  CallSite site;
  model::Time entered{};

  bool valid() const { return call.valid(); }
};

[[gnu::always_inline]] inline PeerCall as_peer_call(const model::Trace& trace,
                                                    model::CallRef call) {
  return {call, call_site_of(trace, call), trace.ranks[call.rank].calls.enter[call.id]};
}

/// The other side of a message, copied from another shard.
struct RemoteRequest {
  model::Time posted{};
  CallSite site;
  model::CallId posted_in;
  model::RequestId id;
};

struct RemotePartners {
  std::vector<RemoteRequest> requests;
  /// The sizes that the other side knows and this one, such as a pending receive, does not.
  std::map<model::RequestId, std::uint64_t> bytes;
};

/// Who came last to each collective operation, and whom each of its ranks waited for. A member is
/// named by its position: in `copies` if the operation is shared, else in Matching::members_of.
struct Arrivals {
  struct OfOperation {
    model::Time last_return{};
    std::uint32_t members = 0;  ///< On all shards.
    std::uint32_t last = 0;     ///< In `copies`, the member with the lowest rank comes just before.
  };

  model::Column<OperationId, OfOperation> operations;
  model::Column<model::Rank, model::Column<model::CollectiveId, std::uint32_t>> awaited;
  std::deque<PeerCall> copies;
  /// In order, the neighbourhood collectives of which some neighbour's part is not on record.
  model::Column<model::Rank, std::vector<model::CollectiveId>> lacking_neighbours;
  /// Whether a communicator may have members outside the job, which its groups leave out.
  model::Column<model::CommunicatorId, std::uint8_t> has_outsiders;
};

/// A dependency of one call that is no message and no arrival at a collective.
struct Link {
  enum class Kind : std::uint8_t {
    post,           ///< An access epoch needs its target's Win_post,
    complete,       ///< and an exposure epoch its origin's Win_complete.
    lock,           ///< The peer's unlock released a lock that this rank had asked for.
    absent_target,  ///< The peer was outside MPI, and a one-sided call went on when it came back.
    absent_member,  ///< The same, for a member of a nonblocking collective.
    unknown,        ///< The call may have waited for ranks that the trace does not name.
  };

  model::CallId call;
  Kind kind = Kind::unknown;
  /// The peer held the call up where this overlaps it. It begins at zero, except for an absence.
  model::TimeRange range;
  /// Its rank is valid unless the kind is unknown, but its call only if the record shows one.
  PeerCall peer;
  model::CommunicatorId context;

  bool is_absence() const { return kind == Kind::absent_target || kind == Kind::absent_member; }
};

using LinkId = model::Id<struct LinkTag>;
/// Ordered by call, and then by the end of their ranges.
using Links = model::Column<LinkId, Link>;

using RequestsByRank = model::Column<model::Rank, std::vector<model::RequestId>>;

struct MessageCounts {
  std::uint64_t matched = 0;
  std::uint64_t bytes = 0;
  std::uint64_t unmatched_sends = 0;
  std::uint64_t unmatched_receives = 0;
  std::uint64_t received_before_sent = 0;  ///< Only between ranks that share no clock.
  /// Sends and receives whose other side lies where nothing was recorded or loaded. They are not
  /// the program's fault.
  std::uint64_t beyond_the_record = 0;
  std::uint64_t truncated = 0;  ///< Too long for their receives, and in no other count.
  std::uint64_t unpaired = 0;   ///< See Matching::unpaired. They are in no other count.

  MessageCounts& operator+=(const MessageCounts& other);
  friend bool operator==(const MessageCounts&, const MessageCounts&) = default;
};

/// Whether a receive has taken its message, or will without the program ever asking.
constexpr bool has_received(model::RequestTraits traits) {
  return traits.outcome == model::Outcome::reported || traits.outcome == model::Outcome::freed ||
         (traits.outcome == model::Outcome::pending && traits.timing != model::Timing::reported);
}

/// Whether the request was reported, or seen to complete without that.
inline bool has_completed(const model::Requests& requests, model::RequestId id) {
  return requests.traits[id].outcome != model::Outcome::pending ||
         (requests.traits[id].timing != model::Timing::reported &&
          requests.completed[id] != model::never);
}

/// The columns are empty for the ranks of other shards, and every `RequestRef` that a function
/// takes must be local.
struct Matching {
  /// For each request, the other side: its row on a local peer, or else its position in `remote`.
  /// Invalid if there is none. A pending receive with a definite envelope has the send that MPI's
  /// order gives it, though the pair counts as a message only once the receive has completed.
  model::Column<model::Rank, model::Column<model::RequestId, model::RequestId>> partner;
  model::Column<model::Rank, RemotePartners> remote;
  /// In order, the sends and receives that have no partner because counting may give the wrong one.
  RequestsByRank unpaired;

  model::Column<model::Rank, model::Column<model::CollectiveId, OperationId>> operation;
  /// Operation i owns members[first_member[i]] up to members[first_member[i + 1]].
  model::Rows<std::size_t> first_member{0};
  model::Rows<model::CollectiveRef> members;
  /// The first of each run of operations that have consecutive places, in order.
  std::vector<std::pair<OperationId, OperationKey>> first_keys;
  std::vector<bool> shared;  ///< Read it through is_shared.
  Arrivals arrivals;
  EagerLimit eager_limit;
  model::Column<model::Rank, Links> links;

  MessageCounts counts;  ///< Of all shards.

  model::RequestRef partner_of(const model::Trace& trace, model::RequestRef request) const {
    const model::Rank peer = trace.ranks[request.rank].requests.peer[request.id];
    const model::RequestId row = partner[request.rank][request.id];
    return {peer, !row.valid() || trace.is_local(peer)
                      ? row
                      : remote[request.rank].requests[row.index()].id};
  }

  bool is_unpaired(model::RequestRef request) const {
    return std::ranges::binary_search(unpaired[request.rank], request.id);
  }

  /// Whether `request` is the receiving end of a message: each message has exactly one.
  bool is_message(const model::Trace& trace, model::RequestRef request) const {
    const model::RequestTraits traits = trace.ranks[request.rank].requests.traits[request.id];
    return traits.kind == model::RequestKind::receive && has_received(traits) &&
           partner[request.rank][request.id].valid();
  }

  /// The size of a request's message: the other side's, where this one does not know it.
  std::uint64_t bytes_received(const model::Trace& trace, model::RequestRef receive) const {
    const std::uint64_t bytes = trace.ranks[receive.rank].requests.bytes[receive.id];
    return bytes != 0 ? bytes : bytes_of_partner(trace, receive);
  }

  model::IdRange<OperationId> operations() const {
    return {OperationId(0), OperationId(first_member.size() - 1)};
  }

  /// The members on this shard, in rank order. Attendance::members counts those of all shards.
  std::span<const model::CollectiveRef> members_of(OperationId id) const {
    const std::size_t first = first_member[id.index()];
    return {members.data() + first, first_member[id.next().index()] - first};
  }

  /// Whether ranks of other shards use the operation's communicator too.
  bool is_shared(OperationId id) const { return shared[id.index()]; }
  OperationKey key_of(OperationId id) const;
  /// Invalid if no rank of this shard took part.
  OperationId operation_at(const OperationKey& key) const;

 private:
  std::uint64_t bytes_of_partner(const model::Trace& trace, model::RequestRef request) const;
};

/// Collective. Throws if `exchange` is not that of the trace's shard.
Matching match(const model::Trace& trace, const model::Progress& progress = {},
               const shards::Exchange& exchange = {});
/// The part of that which is about collectives: from `operation` to `arrivals`.
void match_operations(const model::Trace& trace, const model::Progress& progress,
                      const shards::Exchange& exchange, Matching& matching);

}  // namespace landfall::analysis
