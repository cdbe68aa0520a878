// Who was waiting for whom when the record of an unfinished job ends.
//
// Every shard holds the whole graph. It grows with the ranks and with the requests that their last
// calls wait for, but not with the length of the run.
#pragma once

#include <map>
#include <vector>

#include "analysis/findings/context.hpp"
#include "analysis/findings/deadlock/figures.hpp"

namespace landfall::analysis::findings {

/// One thing that an unfinished call cannot return without.
struct Need {
  Awaited what = Awaited::message;
  model::Rank peer;  ///< Invalid for MPI_ANY_SOURCE and for a collective.
  std::int32_t tag = 0;
  model::CommunicatorId communicator;
  model::RequestId request;
  OperationKey operation;  ///< For a collective.
  /// For a collective: whether any of the absent ranks might release the call, or it takes all.
  bool any_absent = false;
  /// For a neighbourhood collective: only `peer` has to come.
  bool is_neighbour = false;
  /// All ranks came, but to different operations, so nobody can release the call.
  bool mismatched = false;
};

/// An unfinished call that only another rank's next move can release.
struct BlockedCall {
  model::CallRef call;
  CallSite site;
  model::TimeRange range;
  bool needs_all = true;  ///< False for Waitany and Waitsome.
  std::vector<Need> needs;
};

using CallsByRank = model::Column<model::Rank, std::vector<BlockedCall>>;

struct BlockedCalls {
  /// One for each thread that is in MPI; none unless all of those are blocked.
  CallsByRank by_rank;
  /// For each collective that they are in, the ranks that have not entered it, in rising order.
  std::map<OperationKey, std::vector<model::Rank>> absent_from;
};

enum class RankState : std::uint8_t {
  may_act,     ///< Outside MPI, about to return, or not known to be otherwise.
  waiting,     ///< Blocked, for ranks or threads that may still act.
  deadlocked,  ///< Blocked for good.
  finalizing,  ///< It will never communicate again.
};

struct WaitGraph {
  model::Column<model::Rank, RankState> states;
  /// Of the waiting and deadlocked ranks. The latter keep only the needs that will never be met.
  BlockedCalls blocked;
  /// The waiting ranks that only a thread outside MPI can release, in rising order.
  std::vector<model::Rank> waiting_for_threads;
  std::vector<model::Rank> aborted;  ///< Those that called MPI_Abort, in rising order.
};

/// The ranks on the far side of `communicator` from `rank`.
std::span<const model::Rank> senders_on(const model::Trace& trace,
                                        model::CommunicatorId communicator, model::Rank rank);

/// MPI leaves it to the library whether a small send, a rooted collective or a window call waits
/// for its peer. One that has lasted this long is taken to wait.
inline constexpr model::Duration proof_of_blocking = std::chrono::milliseconds(100);

/// Gives its needs to each of `calls` that is blocked in a lock's epoch. Collective.
void add_needs_of_locks(const Context& context, CallsByRank& calls);

/// Collective.
BlockedCalls find_blocked_calls(const Context& context);

/// Near-linear in ranks and pending requests. Collective.
WaitGraph build_wait_graph(const Context& context);

}  // namespace landfall::analysis::findings
