// Runs a pass on a trace that is divided among threads, as `--parallel` divides it among processes.
#pragma once

#include <functional>
#include <random>

#include "model/trace.hpp"
#include "shards/outlines.hpp"
#include "shards/threads.hpp"

namespace landfall::analysis {

/// Gives each rank to any of `count` shards. Some shards may get none.
inline model::Column<model::Rank, model::ShardId> deal_ranks(const model::Trace& trace,
                                                             std::size_t count,
                                                             std::mt19937& random) {
  model::Column<model::Rank, model::ShardId> shards(trace.ranks.size());
  for (model::ShardId& shard : shards) {
    shard = model::ShardId(random() % count);
  }
  return shards;
}

/// Calls `work` on each of `count` shards. A shard has no events but those of its own ranks, so a
/// pass that reads a peer's columns gets a wrong result, or crashes.
inline void on_shards(
    const model::Trace& whole, std::size_t count,
    const model::Column<model::Rank, model::ShardId>& shard_of_rank,
    const std::function<void(const model::Trace&, const shards::Exchange&)>& work) {
  shards::run_on_threads(count, [&](const shards::Exchange& exchange) {
    model::Trace trace = whole;
    trace.sharding = {exchange.own(), shard_of_rank};
    for (const model::Rank rank : trace.ranks.ids()) {
      if (const model::Process& process = whole.ranks[rank]; !trace.is_local(rank)) {
        trace.ranks[rank] = {.name = process.name,
                             .placement = process.placement,
                             .other_threads = process.other_threads,
                             .selected = process.selected,
                             .clock_error = process.clock_error,
                             .clock = process.clock};
      }
    }
    shards::share_outlines(exchange, trace);
    work(trace, exchange);
  });
}

}  // namespace landfall::analysis
