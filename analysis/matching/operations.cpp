#include "analysis/matching/operations.hpp"
#include "analysis/effort.hpp"

namespace landfall::analysis {
namespace {

/// This many consecutive operations share a home, since their rows lie side by side in memory.
constexpr std::uint64_t places_together = 16;

/// Multiplicative hashing, so that no period in a program's collectives favours one shard.
std::uint64_t hash_of(const OperationKey& key) {
  const std::uint64_t first = scrambled(key.communicator.index() + std::uint64_t{1});
  return scrambled(first + key.place / places_together) >> 24U;
}

}  // namespace

std::vector<std::vector<OperationId>> in_batches(const Matching& matching,
                                                 const shards::Exchange& exchange,
                                                 std::span<const OperationId> ids) {
  std::size_t members = 0;
  for (const OperationId id : ids) {
    members += matching.members_of(id).size();
  }
  members = exchange.greatest(members);
  std::vector<std::vector<OperationId>> batches((members + batch_for(members) - 1) /
                                                batch_for(members));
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
