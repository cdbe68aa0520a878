#include "analysis/matching/operations.hpp"

namespace landfall::analysis {
namespace {

/// The members of one shard in one batch, which take a few megabytes.
constexpr std::size_t members_per_batch = 32'768;
/// This many consecutive operations share a home, since their rows lie side by side in memory.
constexpr std::uint64_t places_together = 16;

/// Multiplicative hashing, so that no rhythm in a program's collectives favours one shard.
std::uint64_t hash_of(const OperationKey& key) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  const std::uint64_t first = (key.communicator.index() + std::uint64_t{1}) * golden_ratio;
  return ((first + key.place / places_together) * golden_ratio) >> 24U;
}

}  // namespace

std::vector<std::vector<OperationId>> in_batches(const Matching& matching,
                                                 const shards::Exchange& exchange,
                                                 std::span<const OperationId> ids) {
  std::size_t members = 0;
  for (const OperationId id : ids) {
    members += matching.members_of(id).size();
  }
  members = exchange.reduce(
      members, [](std::size_t& most, std::size_t other) { most = std::max(most, other); });
  std::vector<std::vector<OperationId>> batches((members + members_per_batch - 1) /
                                                members_per_batch);
  for (const OperationId id : ids) {
    batches[hash_of(matching.key_of(id)) / exchange.size() % batches.size()].push_back(id);
  }
  return batches;
}

model::ShardId home_of(const OperationKey& key, const shards::Exchange& exchange) {
  return model::ShardId(hash_of(key) % exchange.size());
}

std::vector<OperationId> shared_operations(const Matching& matching) {
  std::vector<OperationId> ids;
  for (const OperationId id : matching.operations()) {
    if (matching.is_shared(id)) {
      ids.push_back(id);
    }
  }
  return ids;
}

}  // namespace landfall::analysis
