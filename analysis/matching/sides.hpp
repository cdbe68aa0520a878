// One rank's sends, or its receives, in the order in which MPI matches them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "analysis/matching/order.hpp"

namespace landfall::analysis {

/// Where a send or receive stands among those between two given ranks.
struct ChannelPosition {
  model::CommunicatorId communicator;
  std::uint32_t tag = 0;
  std::uint64_t place = 0;

  friend auto operator<=>(const ChannelPosition&, const ChannelPosition&) = default;
};

/// The messages that MPI delivers in order.
struct Channel {
  model::Rank sender;
  model::Rank receiver;
  model::CommunicatorId communicator;
  std::int32_t tag = 0;

  friend auto operator<=>(const Channel&, const Channel&) = default;
};

/// The channel of a send or receive of `rank`.
inline Channel channel_of(const model::Requests& requests, model::Rank rank, model::RequestId id) {
  const bool sends = requests.traits[id].kind == model::RequestKind::send;
  const model::Rank peer = requests.peer[id];
  return {sends ? rank : peer, sends ? peer : rank, requests.communicator[id], requests.tag[id]};
}

bool by_channel(const model::Skipped& a, const model::Skipped& b);

/// For each request, the one that MPI really matched at its place: see threads.hpp. Empty if the
/// order of entry holds.
using PlaceTakers = model::Column<model::RequestId, model::RequestId>;

/// The rows are ordered by peer, then by channel, then by the entry of the calls that posted them.
struct Side {
  const model::Process* process = nullptr;
  const PlaceTakers* takers = nullptr;  ///< May be null.
  std::vector<model::RequestId> ids;
  std::vector<model::Skipped> skipped;

  model::Rank peer(model::RequestId id) const { return process->requests.peer[id]; }

  std::span<const model::RequestId> with(model::Rank rank) const {
    const auto peer_of = [this](model::RequestId id) { return peer(id); };
    return {std::ranges::lower_bound(ids, rank, {}, peer_of),
            std::ranges::upper_bound(ids, rank, {}, peer_of)};
  }

  /// Calls `visit(peer, rows)` for each peer.
  template <class Visit>
  void for_each_peer(Visit visit) const {
    for (std::size_t first = 0; first < ids.size();) {
      const std::span<const model::RequestId> rows = with(peer(ids[first]));
      visit(peer(ids[first]), rows);
      first += rows.size();
    }
  }

  /// The skipped operations on the channel of `id`.
  std::span<const model::Skipped> skipped_beside(model::RequestId id) const;
};

Side side_of(const model::Trace& trace, const model::Process& process, model::RequestKind kind,
             const PlaceTakers* takers = nullptr);

/// Walks one side's rows for one peer, and knows the position of the row that it is on.
class Cursor {
 public:
  Cursor() = default;
  Cursor(const Side& side, std::span<const model::RequestId> rows) : side_(&side), rows_(rows) {
    arrive(true);
  }

  bool done() const { return rows_.empty(); }
  model::RequestId id() const {
    const PlaceTakers* takers = side_->takers;
    return takers == nullptr || takers->empty() ? rows_.front() : (*takers)[rows_.front()];
  }
  const ChannelPosition& position() const { return position_; }

  void advance() {
    rows_ = rows_.subspan(1);
    arrive(false);
  }

  /// Moves on as far as `wanted`, and says whether a row is there.
  bool seek(const ChannelPosition& wanted) {
    while (!done() && position_ < wanted) {
      advance();
    }
    return !done() && position_ == wanted;
  }

 private:
  void arrive(bool first) {
    if (done()) {
      return;
    }
    const model::Process& process = *side_->process;
    const model::RequestId row = rows_.front();
    const model::CommunicatorId communicator = process.requests.communicator[row];
    const auto tag = static_cast<std::uint32_t>(process.requests.tag[row]);
    if (first || communicator != position_.communicator || tag != position_.tag) {
      places_ = Places(side_->skipped_beside(row));
    }
    position_ = {communicator, tag, places_.next([&] { return process.posted(row); })};
  }

  const Side* side_ = nullptr;
  std::span<const model::RequestId> rows_;
  Places places_{{}};
  ChannelPosition position_;
};

}  // namespace landfall::analysis
