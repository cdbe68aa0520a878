// Work that must follow the order of the dependencies, forwards or backwards, across shards.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "model/trace.hpp"
#include "shards/exchange.hpp"

namespace landfall::shards {

/// Carries tokens from rank to rank until none is left. A token is what a rank needs to continue:
/// in a forward sweep the time at which its peer posted, and in a backward one the fact that it was
/// waited for.
///
/// A shard works through all that it can do alone, and then sends each other shard its tokens in
/// one message. It waits only for messages, so the rounds do not grow with the chains' lengths.
template <class Token>
class Sweep {
 public:
  Sweep(const Exchange& exchange, const model::Trace& trace)
      : exchange_(exchange), trace_(trace), outgoing_(exchange.size()) {}

  /// Before `run`, to start the sweep, or from within it.
  void send(model::Rank to, Token token) {
    if (trace_.is_local(to)) {
      ready_.emplace_back(to, std::move(token));
      return;
    }
    const model::ShardId shard = trace_.shard_of(to);
    if (outgoing_[shard].empty()) {
      addressed_.push_back(shard);
    }
    Packer{outgoing_[shard]}(to, token);
  }

  /// Calls `advance(Rank, Token)` for each token, on the shard of its rank and in no fixed order.
  /// Collective.
  template <class Advance>
  void run(Advance advance) {
    for (;;) {
      while (!ready_.empty()) {
        auto [rank, token] = std::move(ready_.back());
        ready_.pop_back();
        advance(rank, std::move(token));
      }
      for (const model::ShardId shard : addressed_) {
        exchange_.post(shard, std::exchange(outgoing_[shard], {}));
      }
      addressed_.clear();
      const std::optional<Bytes> message = exchange_.await_message();
      if (!message) {
        return;
      }
      for (Unpacker<> unpacker(*message); !unpacker.done();) {
        ready_.push_back(unpacker.next<std::pair<model::Rank, Token>>());
      }
    }
  }

 private:
  Exchange exchange_;
  const model::Trace& trace_;
  std::vector<std::pair<model::Rank, Token>> ready_;
  PerShard<Bytes> outgoing_;
  std::vector<model::ShardId> addressed_;  ///< Those for which `outgoing_` has anything.
};

}  // namespace landfall::shards
