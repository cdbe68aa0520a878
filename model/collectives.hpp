// One process's part in collective operations, as columns.
#pragma once

#include <cstdint>

#include "model/ids.hpp"

namespace landfall::model {

/// Decides which members must have entered a collective before a given member can finish it.
enum class CollectiveShape : std::uint8_t {
  barrier,
  one_to_all,     ///< Bcast, Scatter
  all_to_one,     ///< Gather, Reduce
  all_to_all,     ///< Allreduce, Allgather, Alltoall, Reduce_scatter
  prefix,         ///< Scan, Exscan
  create,         ///< Makes a communicator or another handle.
  destroy,        ///< Frees one, which seldom waits for anyone.
  neighbourhood,  ///< Waits for the ranks that it receives from: see AccessKind::from_neighbour.
  window,         ///< Makes, fences or frees one. It may wait for all, or for none.
  file,           ///< A collective call on a file. It too may wait for all, or for none.
};

/// Whether it is one of MPI's ordinary collectives on a communicator, whose time is comparable.
constexpr bool is_ordinary(CollectiveShape shape) {
  return shape <= CollectiveShape::destroy;
}

/// To whom a rank sends equal shares of `bytes_sent`, in an Alltoall or Allgather.
enum class Shares : std::uint8_t { unknown, all_members, other_members };

struct Collective {
  CallId call;        ///< The blocking call, or the one that posted `request`.
  RequestId request;  ///< Invalid when blocking.
  CommunicatorId communicator;
  CollectiveShape shape = CollectiveShape::barrier;
  Rank root;  ///< Invalid when there is none.
  /// Pairwise volume, this rank's share to itself included: a Bcast's root sends ranks x size.
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  Shares shares = Shares::unknown;
};

/// Ordered by the time of entry, across threads.
struct Collectives {
  Column<CollectiveId, CallId> call;
  Column<CollectiveId, RequestId> request;
  Column<CollectiveId, CommunicatorId> communicator;
  Column<CollectiveId, CollectiveShape> shape;
  Column<CollectiveId, Rank> root;
  Column<CollectiveId, std::uint64_t> bytes_sent;
  Column<CollectiveId, std::uint64_t> bytes_received;
  Column<CollectiveId, Shares> shares;

  std::size_t size() const { return call.size(); }
  IdRange<CollectiveId> ids() const { return call.ids(); }

  CollectiveId add(const Collective& collective) {
    request.push_back(collective.request);
    communicator.push_back(collective.communicator);
    shape.push_back(collective.shape);
    root.push_back(collective.root);
    bytes_sent.push_back(collective.bytes_sent);
    bytes_received.push_back(collective.bytes_received);
    shares.push_back(collective.shares);
    return call.add(collective.call);
  }
};

}  // namespace landfall::model
