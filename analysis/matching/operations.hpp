// Computes something of all members of a collective operation, whichever shards hold them.
//
// Each shared operation has a home, a shard chosen by a hash of its key. Operations go to their
// homes in batches, so no shard ever holds more than a batch of what others know.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "analysis/matching/matching.hpp"

namespace landfall::analysis {

/// Divides shared operations into batches. An operation has the same batch on every shard.
/// Collective.
std::vector<std::vector<OperationId>> in_batches(const Matching& matching,
                                                 const shards::Exchange& exchange,
                                                 std::span<const OperationId> ids);
model::ShardId home_of(const OperationKey& key, const shards::Exchange& exchange);
std::vector<OperationId> shared_operations(const Matching& matching);

/// For each of `ids`, which must be shared, sends `offer(OperationId)`, an optional Offer, to the
/// operation's home. There `settle(std::vector<Offer>)` gets the offers of all shards and returns
/// a Reply to each, which comes back to `use(OperationId, Reply)`. Collective.
template <class Offer, class Reply, class MakeOffer, class Settle, class Use>
void settle_operations(const Matching& matching, const shards::Exchange& exchange,
                       std::span<const OperationId> ids, MakeOffer offer, Settle settle, Use use) {
  using shards::PerShard;
  for (const std::vector<OperationId>& batch : in_batches(matching, exchange, ids)) {
    PerShard<std::vector<std::pair<OperationKey, Offer>>> offers(exchange.size());
    PerShard<std::vector<OperationId>> offered(exchange.size());
    for (const OperationId id : batch) {
      if (std::optional<Offer> own = offer(id)) {
        const OperationKey key = matching.key_of(id);
        const model::ShardId home = home_of(key, exchange);
        offers[home].emplace_back(key, std::move(*own));
        offered[home].push_back(id);
      }
    }
    offers = exchange.all_to_all(std::move(offers));

    std::vector<std::tuple<OperationKey, model::ShardId, std::size_t>> by_key;
    PerShard<std::vector<Reply>> replies(exchange.size());
    for (const model::ShardId from : exchange.shards()) {
      replies[from].resize(offers[from].size());
      for (std::size_t at = 0; at < offers[from].size(); ++at) {
        by_key.emplace_back(offers[from][at].first, from, at);
      }
    }
    std::sort(by_key.begin(), by_key.end());
    for (auto first = by_key.begin(), end = first; first != by_key.end();) {
      std::vector<Offer> of_operation;
      for (; end != by_key.end() && std::get<0>(*end) == std::get<0>(*first); ++end) {
        of_operation.push_back(std::move(offers[std::get<1>(*end)][std::get<2>(*end)].second));
      }
      for (auto&& reply : settle(std::move(of_operation))) {
        replies[std::get<1>(*first)][std::get<2>(*first)] = std::move(reply);
        ++first;
      }
    }

    replies = exchange.all_to_all(std::move(replies));
    for (const model::ShardId home : exchange.shards()) {
      for (std::size_t at = 0; at < offered[home].size(); ++at) {
        use(offered[home][at], std::move(replies[home][at]));
      }
    }
  }
}

/// As reduce_operations, for the shared operations only.
template <class T, class Local, class Merge, class Use>
void reduce_shared_operations(const Matching& matching, const shards::Exchange& exchange,
                              Local local, Merge merge, Use use) {
  const auto settle = [&](std::vector<T> values) {
    for (T& more : std::span(values).subspan(1)) {
      merge(values.front(), std::move(more));
    }
    std::fill(values.begin() + 1, values.end(), values.front());
    return values;
  };
  settle_operations<T, T>(matching, exchange, shared_operations(matching), local, settle, use);
}

/// For each operation, merges the shards' `local(OperationId)`, an optional T of their own members,
/// by `merge(T& sum, T&& more)`. Each shard that gave a value gets the sum in `use(OperationId,
/// T)`. Operations come in no fixed order. Collective.
template <class T, class Local, class Merge, class Use>
void reduce_operations(const Matching& matching, const shards::Exchange& exchange, Local local,
                       Merge merge, Use use) {
  for (const OperationId id : matching.operations()) {
    if (std::optional<T> value = matching.is_shared(id) ? std::optional<T>() : local(id)) {
      use(id, std::move(*value));
    }
  }
  reduce_shared_operations<T>(matching, exchange, local, merge, use);
}

}  // namespace landfall::analysis
