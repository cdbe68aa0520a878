// The figures of a deadlock, and of a wait in which the record ends.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/code/call_site.hpp"
#include "analysis/hangs/whereabouts.hpp"

namespace landfall::analysis::findings {

/// What a blocked call waits for.
enum class Awaited : std::uint8_t {
  message,
  receive,
  collective,
  post,      ///< The peer's Win_post.
  complete,  ///< The peer's Win_complete.
  unlock,    ///< The peer's Win_unlock.
  progress,  ///< Any MPI call of a target that is outside MPI.
};

/// Ranks that are blocked at the same call site, for the same kind of thing.
struct BlockedGroup {
  CallSite site;
  Awaited awaited = Awaited::message;
  std::int32_t tag = 0;
  model::CommunicatorId communicator;
  /// All ranks came, but to different collectives or with different roots.
  bool mismatched = false;
  std::vector<model::Rank> ranks;
  std::vector<model::Rank> peers;  ///< Empty for MPI_ANY_SOURCE.
  model::Duration at_least{};
};

struct Deadlock {
  /// A message that a blocked rank would have taken, but for its tag or communicator.
  struct NearMiss {
    model::Rank sender;
    model::Rank receiver;
    CallSite site;
    std::int32_t tag = 0;
    model::CommunicatorId communicator;
  };

  /// The ranks that first left their usual order of calls, shortly before the record ends.
  struct Departure {
    std::vector<model::Rank> ranks;
    CallSite after;
    CallSite usual;  ///< What had last followed `after`.
    CallSite instead;
    std::optional<std::uint64_t> step;
  };

  /// Of the chain of waits that starts at the lowest deadlocked rank.
  enum class Pattern : std::uint8_t {
    through_a_lock,
    through_an_epoch,
    through_a_collective,
    dead_end,
    cycle_of_sends,
    cycle,
  };

  std::vector<BlockedGroup> groups;  ///< Largest first.
  model::Duration stuck_at_least{};
  std::vector<model::Rank> finalized_ranks;
  Pattern pattern = Pattern::dead_end;
  std::vector<model::Rank> cycle;  ///< Each waits for the next. Empty if the chain has none.
  std::optional<NearMiss> near_miss;
  std::optional<Departure> departure;
  model::Rank finalized_early;  ///< Valid if the chain ends at a rank in MPI_Finalize.
};

/// The record ends while ranks wait for one that might still have come.
struct UnfinishedWait {
  struct LastCall {
    CallSite site;
    bool returned = false;
    std::optional<Whereabouts> since_then;
  };

  std::vector<BlockedGroup> groups;  ///< Largest first.
  std::vector<model::Rank> late_ranks;
  model::Rank late_rank;              ///< One of `late_ranks` that was not itself blocked.
  std::optional<LastCall> last_call;  ///< That of `late_rank`, if the trace shows it.
};

}  // namespace landfall::analysis::findings
