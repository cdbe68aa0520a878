// Moves bytes between shards. threads.cpp implements it for threads, and mpi/job.cpp for an MPI
// job.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/ids.hpp"
#include "shards/packing.hpp"

namespace landfall::shards {

/// One value for each shard.
template <class T>
using PerShard = model::Column<model::ShardId, T>;

/// What one shard has done so far.
struct Usage {
  std::uint64_t rounds = 0;        ///< Steps that all shards took together.
  std::uint64_t sweep_rounds = 0;  ///< Those of them that asked whether a sweep had ended.
  std::uint64_t bytes_sent = 0;    ///< To other shards.
};

/// Rounds are collective: all shards take them, in the same order, each from one thread.
/// A shard that fails must end the others, which would wait for it for ever.
class Backend {
 public:
  Backend(model::ShardId own, std::size_t shards) : own(own), shards(shards) {}
  Backend(const Backend&) = delete;
  virtual ~Backend() = default;

  /// Sends each shard its entry of `outgoing`, and returns what each shard sent to this one.
  virtual PerShard<Bytes> all_to_all(PerShard<Bytes> outgoing) = 0;
  /// Returns every shard's `bytes`.
  virtual PerShard<Bytes> all_gather(Bytes bytes) = 0;

  /// Sends a message to another shard, without waiting. Messages may overtake each other.
  virtual void post(model::ShardId to, Bytes message) = 0;
  /// Waits for the next point-to-point message. Returns nothing, on all shards, once all of them
  /// wait and no message is under way. Every shard must call it until then, and take no round
  /// meanwhile.
  virtual std::optional<Bytes> await_message() = 0;

  const model::ShardId own;
  const std::size_t shards;
  Usage usage;  ///< Kept by the Exchange, apart from the rounds of `await_message`.
};

}  // namespace landfall::shards
