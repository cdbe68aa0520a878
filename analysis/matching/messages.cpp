// MPI delivers in order on each channel, so its n-th send pairs with its n-th receive. Each rank
// sorts its own sends and receives by channel. A receiver merges its list with those of its local
// peers; for a peer on another shard, each side streams its list to the other, which does the same.
#include <algorithm>
#include <tuple>

#include "analysis/matching/threads.hpp"
#include "analysis/parallel.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// Drops all rows but those whose peer has its events on another shard.
void keep_remote(const Trace& trace, Side& side) {
  std::vector<RequestId> kept;
  side.for_each_peer([&](Rank peer, std::span<const RequestId> rows) {
    if (!trace.is_local(peer) && trace.ranks[peer].selected) {
      kept.insert(kept.end(), rows.begin(), rows.end());
    }
  });
  side.ids = std::move(kept);
}

/// Writes only this receiver's rows and those of the sends to it, so receivers run in parallel.
[[gnu::flatten]] void pair_locally(Rank receiver, const Side& receives,
                                   const Column<Rank, Side>& sends, Matching& matching) {
  receives.for_each_peer([&](Rank sender, std::span<const RequestId> rows) {
    Cursor send(sends[sender], sends[sender].with(receiver));
    for (Cursor receive(receives, rows); !receive.done() && !send.done(); receive.advance()) {
      if (send.seek(receive.position())) {
        matching.partner[receiver][receive.id()] = send.id();
        matching.partner[sender][send.id()] = receive.id();
      }
    }
  });
}

/// The receives of one rank from one peer that failed with MPI_ERR_TRUNCATE.
struct Truncations {
  Rank receiver;
  /// The first and the count, in order.
  std::vector<std::pair<ChannelPosition, std::uint64_t>> runs;
};

/// Truncated receives have no rows, so their positions are those that the rows leave free.
std::vector<shards::Addressed<Truncations>> truncations_of(const Trace& trace, Rank rank,
                                                           const Side& receives) {
  const Process& process = *receives.process;
  std::vector<shards::Addressed<Truncations>> by_peer;
  std::uint64_t skipped_before = 0;
  const Skipped* previous = nullptr;
  for (const Skipped& entry : receives.skipped) {
    skipped_before =
        previous == nullptr || by_channel(*previous, entry) ? 0 : skipped_before + previous->count;
    previous = &entry;
    if (!entry.truncated || entry.peer.index() >= trace.ranks.size()) {
      continue;
    }
    const auto tag = static_cast<std::uint32_t>(entry.tag);
    const std::span<const RequestId> rows = receives.with(entry.peer);
    const auto first_from = [&](Time time) {
      return std::partition_point(rows.begin(), rows.end(), [&](RequestId id) {
        return std::tuple(process.requests.communicator[id],
                          static_cast<std::uint32_t>(process.requests.tag[id]),
                          process.posted(id)) < std::tuple(entry.communicator, tag, time);
      });
    };
    const auto rows_before =
        static_cast<std::uint64_t>(first_from(entry.time) - first_from(Time::min()));
    if (by_peer.empty() || by_peer.back().first != entry.peer) {
      by_peer.emplace_back(entry.peer, Truncations{rank});
    }
    by_peer.back().second.runs.emplace_back(
        ChannelPosition{entry.communicator, tag, skipped_before + rows_before}, entry.count);
  }
  return by_peer;
}

void find_sends_of(const Truncations& truncations, const Side& sends,
                   std::vector<RequestId>& found) {
  Cursor send(sends, sends.with(truncations.receiver));
  for (const auto& [first, count] : truncations.runs) {
    const ChannelPosition end{first.communicator, first.tag, first.place + count};
    for (send.seek(first); !send.done() && send.position() < end; send.advance()) {
      found.push_back(send.id());
    }
  }
}

TruncatedSends find_truncated_sends(
    const Trace& trace, const shards::Exchange& exchange,
    const Column<Rank, std::vector<shards::Addressed<Truncations>>>& by_receiver,
    const Column<Rank, Side>& sends) {
  std::vector<shards::Addressed<Truncations>> all;
  for (const auto& of_receiver : by_receiver) {
    all.insert(all.end(), of_receiver.begin(), of_receiver.end());
  }
  TruncatedSends found(trace.ranks.size());
  shards::tell(exchange, trace, all, [&](Rank sender, const Truncations& truncations) {
    find_sends_of(truncations, sends[sender], found[sender]);
  });
  for (std::vector<RequestId>& ids : found) {
    std::sort(ids.begin(), ids.end());
  }
  return found;
}

/// Identifies either the sends of `owner` to `peer`, or its receives from `peer`.
struct Direction {
  Rank owner;
  Rank peer;
  RequestKind kind = RequestKind::send;

  friend bool operator==(const Direction&, const Direction&) = default;
};

/// The next few rows of one direction, on their way to the peer's shard.
struct Packet {
  struct Row {
    ChannelPosition position;
    RemoteRequest request;
    std::uint64_t bytes = 0;
  };
  /// About the least that the exchange sends to a shard in one round.
  static constexpr std::size_t most_rows = 128;

  Direction direction;
  std::vector<Row> rows;
};

/// Pairs the rows whose peers are on other shards. It keeps only the copies that found a partner.
class RemotePairing {
 public:
  RemotePairing(const Trace& trace, const Column<Rank, Side>& sends,
                const Column<Rank, Side>& receives, std::size_t shards, Matching& matching)
      : trace_(trace),
        sends_(sends),
        receives_(receives),
        matching_(matching),
        outgoing_(shards),
        incoming_(shards) {
    for (const Rank rank : trace.local_ranks()) {
      matching.remote[rank].requests.reserve(sends[rank].ids.size() + receives[rank].ids.size());
      for (const RequestKind kind : {RequestKind::send, RequestKind::receive}) {
        side(rank, kind).for_each_peer([&](Rank peer, std::span<const RequestId> rows) {
          outgoing_[trace.shard_of(peer)].push_back(
              {{rank, peer, kind}, Cursor(side(rank, kind), rows)});
        });
      }
    }
  }

  std::optional<Packet> next_for(ShardId shard) {
    if (outgoing_[shard].empty()) {
      return std::nullopt;
    }
    auto& [direction, cursor] = outgoing_[shard].back();
    const Requests& requests = trace_.ranks[direction.owner].requests;
    Packet packet{direction};
    for (; !cursor.done() && packet.rows.size() < Packet::most_rows; cursor.advance()) {
      const RequestId id = cursor.id();
      const PeerCall posting = as_peer_call(trace_, {direction.owner, requests.posted_in[id]});
      packet.rows.push_back({cursor.position(),
                             {posting.entered, posting.site, posting.call.id, id},
                             requests.bytes[id]});
    }
    if (cursor.done()) {
      outgoing_[shard].pop_back();
    }
    return packet;
  }

  void take(ShardId shard, const Packet& packet) {
    auto& [direction, cursor] = incoming_[shard];
    const Rank rank = packet.direction.peer;
    if (direction != packet.direction) {
      direction = packet.direction;
      const Side& own = side(
          rank, direction.kind == RequestKind::send ? RequestKind::receive : RequestKind::send);
      cursor = Cursor(own, own.with(direction.owner));
    }
    RemotePartners& remote = matching_.remote[rank];
    for (const Packet::Row& row : packet.rows) {
      if (cursor.seek(row.position)) {
        matching_.partner[rank][cursor.id()] = RequestId(remote.requests.size());
        remote.requests.push_back(row.request);
        if (trace_.ranks[rank].requests.bytes[cursor.id()] == 0 && row.bytes != 0) {
          remote.bytes[cursor.id()] = row.bytes;
        }
      }
    }
  }

 private:
  struct Stream {
    Direction direction;
    Cursor cursor;  ///< Always over this shard's rows.
  };

  const Side& side(Rank rank, RequestKind kind) const {
    return kind == RequestKind::send ? sends_[rank] : receives_[rank];
  }

  const Trace& trace_;
  const Column<Rank, Side>& sends_;
  const Column<Rank, Side>& receives_;
  Matching& matching_;
  shards::PerShard<std::vector<Stream>> outgoing_;
  shards::PerShard<Stream> incoming_;
};

}  // namespace

TruncatedSends match_messages(const Trace& trace, const Progress& progress,
                              const shards::Exchange& exchange, Matching& matching) {
  matching.partner.resize(trace.ranks.size());
  matching.remote.resize(trace.ranks.size());
  ThreadOrder order = order_threads(trace, progress, exchange);
  Column<Rank, Side> sends(trace.ranks.size());
  Column<Rank, Side> receives(trace.ranks.size());
  Column<Rank, std::vector<shards::Addressed<Truncations>>> truncations(trace.ranks.size());
  for_each_rank(trace, progress, "Ordering sends", [&](Rank rank) {
    const Process& process = trace.ranks[rank];
    matching.partner[rank].resize(process.requests.size());
    sends[rank] = side_of(trace, process, RequestKind::send, &order.takers[rank]);
  });
  for_each_rank(trace, progress, "Matching messages", [&](Rank rank) {
    receives[rank] = side_of(trace, trace.ranks[rank], RequestKind::receive, &order.takers[rank]);
    pair_locally(rank, receives[rank], sends, matching);
    truncations[rank] = truncations_of(trace, rank, receives[rank]);
    keep_remote(trace, receives[rank]);
  });
  TruncatedSends truncated = find_truncated_sends(trace, exchange, truncations, sends);
  for (Side& side : sends) {
    keep_remote(trace, side);
  }
  RemotePairing pairing(trace, sends, receives, exchange.size(), matching);
  exchange.stream<Packet>([&](ShardId to) { return pairing.next_for(to); },
                          [&](ShardId from, const Packet& packet) { pairing.take(from, packet); });
  unpair_doubtful(trace, progress, exchange, std::move(order.size_mismatches), matching);
  return truncated;
}

}  // namespace landfall::analysis
