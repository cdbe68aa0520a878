// The run as a graph to replay: which calls cannot return before which others are entered.
//
// It also holds the dependencies that delayed nobody in the measured run, since after a change they
// may. Every need runs forwards in measured time, so only calls that all end at one instant can
// form a cycle.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "analysis/analysis.hpp"
#include "analysis/replay/fix.hpp"

namespace landfall::analysis::replay {

/// One thing that a call needs of other ranks: 16 bytes.
struct Need {
  enum class Kind : std::uint8_t {
    data,      ///< A send, an arrival at a collective, the other side of an epoch, an unlock.
    receive,   ///< The posting of the receive for which a send blocks.
    progress,  ///< The peer's next call, without which a transfer stands still.
  };
  /// What `index` is.
  enum class Source : std::uint8_t {
    local_call,   ///< A call of `peer`.
    remote_call,  ///< A position in RankGraph::remote_entries.
    join,         ///< An operation.
  };

  model::CallId call;
  model::Rank peer;
  std::uint32_t index = 0;
  Kind kind = Kind::data;
  Source source = Source::local_call;
  std::uint8_t hops = 1;  ///< How many messages lie one after another on the way.
  /// It is not `call` that waits but the stretch after it, as in a join: see thread_needs.hpp.
  bool is_of_stretch = false;
};

/// A remote entry or a join, on the shard of `rank`.
struct Address {
  model::Rank rank;
  std::uint32_t index = 0;
};

/// On entering `call`, a rank tells its time to a remote entry or, without a rank, to a local join.
struct Signal {
  model::CallId call;
  Address to;
};

/// The moment at which a collective can release its members: the last entry of all of them, or the
/// root's entry.
struct Join {
  model::Time measured = model::never;  ///< Stays `never` if none of those entries is on record.
  std::uint32_t parts = 0;  ///< This shard's entries and, where it keeps the join, other shards.
};

/// A join with members on several shards is kept by one of them, which hears from all others.
struct SharedJoin {
  Address keeper;               ///< Its rank is invalid on the keeper's own shard.
  std::vector<Address> others;  ///< Filled only on the keeper's shard.
};

/// See slices.hpp. Both hold positions in RankGraph::needs.
struct Slicing {
  std::vector<std::size_t> cuts;         ///< The need that ends each slice but the last.
  std::vector<std::size_t> met_earlier;  ///< In an earlier slice than that of their call.
};

struct RankGraph {
  std::vector<Need> needs;                  ///< Ordered by call.
  std::vector<model::Time> remote_entries;  ///< As measured.
  std::vector<Signal> signals;              ///< Ordered by call.
  Slicing slicing;
};

struct Graph {
  model::Column<model::Rank, RankGraph> ranks;  ///< Only the local ones are filled.
  model::Column<OperationId, Join> joins;
  std::map<OperationId, SharedJoin> shared_joins;
  std::size_t slices = 1;
  /// The replays without savings that the detectors have made. A prediction need not repeat them.
  std::vector<std::pair<Fix, model::Duration>> known_times;

  std::optional<model::Duration> known_time_with(const Fix& fix) const {
    const auto known = std::ranges::find(known_times, fix, &std::pair<Fix, model::Duration>::first);
    return known == known_times.end() ? std::nullopt : std::optional(known->second);
  }

  /// When the need was met in the measured run.
  model::Time measured(const model::Trace& trace, model::Rank rank, const Need& need) const {
    if (need.source == Need::Source::local_call) {
      return trace.ranks[need.peer].calls.enter[model::CallId(need.index)];
    }
    return need.source == Need::Source::join ? joins[OperationId(need.index)].measured
                                             : ranks[rank].remote_entries[need.index];
  }
};

/// Asks for the graph of a library that buffers no standard send. Needs may then run backwards in
/// measured time, and form a cycle.
struct Unbuffered {
  model::Time until{};  ///< Later calls need nothing.
};

/// Reads only the matching, the split and the efficiency of `analysis`. Collective.
Graph build_graph(const model::Trace& trace, const Analysis& analysis,
                  const model::Progress& progress, const shards::Exchange& exchange,
                  std::optional<Unbuffered> unbuffered = {});

/// For model::Progress.
inline constexpr std::string_view replaying = "Replaying";

}  // namespace landfall::analysis::replay
