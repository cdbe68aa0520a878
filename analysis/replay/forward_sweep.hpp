// Advances the clocks of one or more replays of a graph. Their tokens travel together.
#pragma once

#include <queue>

#include "analysis/replay/replay.hpp"
#include "shards/sweep.hpp"

namespace landfall::analysis::replay {

/// A time, for a rank of another shard.
struct Token {
  enum For : std::uint16_t { remote_entry, part_of_join, join };

  std::uint16_t what = remote_entry;
  std::uint16_t replay = 0;  ///< The position of its ReplayThreads in the sweep.
  std::uint32_t index = 0;
  model::Time time{};
};

/// One of `count` parts of a replay: see slices.hpp.
struct Slice {
  std::size_t index = 0;
  std::size_t count = 1;
};

/// The local threads of one slice of a replay. Without lead times, all of them stay at time zero.
class ReplayThreads {
 public:
  /// Numbers the threads of all local ranks.
  using ThreadStateId = model::Id<struct ThreadStateTag>;

  struct OpenJoin {
    model::Time last = model::Time::min();  ///< Of the parts that have come.
    std::uint32_t parts = 0;
    ThreadStateId waiting;  ///< The first of a list.
  };
  /// The slices of one replay share them, since each join lies within one.
  using OpenJoins = model::Column<OperationId, OpenJoin>;

  ReplayThreads(const model::Trace& trace, const Graph& graph, model::Duration added_latency,
                Slice slice, Clocks& clocks, OpenJoins& joins, shards::Sweep<Token>& sweep,
                std::size_t position);

  /// Lets the threads go on as far as they can without news from another shard.
  void run_ready_threads();
  void take(model::Rank rank, const Token& token);
  /// When the first of the calls that stand in a cycle ended in the measured run; else `never`.
  model::Time first_in_a_cycle() const;
  /// Calls that all end at one instant can wait for each other. This lets go those that ended at
  /// `first`.
  void break_cycle(model::Time first);

  std::vector<std::pair<model::Rank, Need>> open_needs() const;
  /// When the needs of the thread's last call were all met.
  model::Time end_of(model::Rank rank, model::ThreadId thread) const;

 private:
  /// How far one thread has come. All that it reads is gathered here, since thousands of threads
  /// take turns and each would miss the cache.
  struct ThreadState {
    using Follower = std::pair<model::CallId, ThreadStateId>;

    model::IdRange<model::CallId> unentered;
    model::Time* entries = nullptr;  ///< Of its rank's calls.
    model::Time now{};
    std::span<const Need> needs;  ///< Those of its rank that it has not passed.
    std::vector<bool>::iterator holds;
    std::span<const Signal> signals;
    model::Rank rank;
    ThreadStateId next_at_join;
    bool is_at_join = false;
    /// The threads that wait for it to enter a call, the earliest call on top.
    std::priority_queue<Follower, std::vector<Follower>, std::greater<>> followers;

    /// The need for which its current call has still to wait; null if there is none.
    const Need* open_need() const {
      return !needs.empty() && needs.front().call < unentered.first ? &needs.front() : nullptr;
    }
  };

  model::Time blocked_until(const ThreadState& state) const;
  void prefetch_next_threads() const;
  void enter_next_call(ThreadState& state);
  bool meets_its_needs(ThreadState& state, ThreadStateId id);
  model::Time met_or_await(const Need& need, ThreadState& state, ThreadStateId id);
  void enter_join(OperationId id, model::Time time);
  void release_join(OperationId id, model::Time time);
  void send(Address to, Token::For what, model::Time time);

  const model::Trace& trace_;
  const Graph& graph_;
  model::Duration added_latency_;
  Clocks& clocks_;
  shards::Sweep<Token>& sweep_;
  std::uint16_t replay_;
  model::Column<ThreadStateId, ThreadState> states_;
  model::Column<model::Rank, ThreadStateId> first_state_;
  std::vector<ThreadStateId> ready_;
  OpenJoins& joins_;
};

/// Runs all of `replays` until each has ended or stands in a cycle. Collective.
void run_up_to_cycles(std::span<ReplayThreads> replays, shards::Sweep<Token>& sweep,
                      const shards::Exchange& exchange);

/// The rows from `call` on, of rows that are ordered by call.
template <class Row>
std::span<const Row> rows_from(const std::vector<Row>& rows, model::CallId call) {
  return {std::ranges::lower_bound(rows, call, {}, &Row::call), rows.end()};
}

}  // namespace landfall::analysis::replay
