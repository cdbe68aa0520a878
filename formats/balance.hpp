// Divides a trace's ranks among the shards that will read them.
#pragma once

#include <cstdint>
#include <functional>

#include "model/trace.hpp"
#include "shards/exchange.hpp"

namespace landfall::formats {

using RankSizes = model::Column<model::Rank, std::uint64_t>;

/// Gives each shard a range of consecutive ranks, since those talk most to each other, such that
/// the largest shard is as small as it can be. The last shards may get none.
model::Column<model::Rank, model::ShardId> balance(const RankSizes& sizes, std::size_t shards);

/// Balances by sizes that must be read from the file system. Each shard calls `size_of` for only
/// its share of the ranks. Collective.
model::Sharding balance(std::size_t ranks, const std::function<std::uint64_t(model::Rank)>& size_of,
                        const shards::Exchange& exchange);

}  // namespace landfall::formats
