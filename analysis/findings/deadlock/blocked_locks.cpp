// What a call needs that has long been blocked in a lock's epoch. A library may put off taking a
// lock, so the trace cannot show which of the conflicting ranks holds it, nor whether the call
// rather waits for its target to enter MPI. A move by any of them is taken to release the call.
#include <algorithm>

#include "analysis/findings/deadlock/wait_graph.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

struct OpenLock {
  CommunicatorId window;
  Rank target;  ///< Invalid for all.
  bool exclusive = false;
  /// Its rank is blocked on it too, and so does not hold it.
  bool is_awaited = false;
  bool unchecked = false;

  bool conflicts_with(const OpenLock& other) const {
    return window == other.window && !unchecked && !other.unchecked &&
           (exclusive || other.exclusive) &&
           (target == other.target || !target.valid() || !other.target.valid());
  }
};

struct LocksOfRank {
  std::vector<OpenLock> locks;
  bool is_in_mpi = false;
};

/// Whether the unfinished call belongs to the lock's epoch, as far as the rows show.
bool is_blocked_on(const Process& process, const Access& lock) {
  const auto is_unfinished = [&](CallId call) {
    return call.valid() && process.is_unfinished(call);
  };
  return is_unfinished(lock.begun_in) || is_unfinished(lock.ended_in) ||
         std::ranges::any_of(process.accesses, [&](const Access& transfer) {
           return is_one_sided_transfer(transfer.kind) && transfer.context == lock.context &&
                  (!lock.peer.valid() || transfer.peer == lock.peer) &&
                  (is_unfinished(transfer.ended_in) || is_unfinished(transfer.released_in));
         });
}

LocksOfRank locks_of(const Process& process) {
  LocksOfRank own{.is_in_mpi = std::ranges::any_of(process.threads, &Thread::ends_inside_call)};
  for (const Access& lock : process.accesses) {
    if (is_lock(lock.kind) && (!lock.ended_in.valid() || process.is_unfinished(lock.ended_in))) {
      own.locks.push_back({lock.context, lock.peer, lock.kind == AccessKind::exclusive_lock,
                           is_blocked_on(process, lock), lock.unchecked});
    }
  }
  return own;
}

/// The needs of `rank` for a lock that it awaits.
std::vector<Need> needs_of_lock(const Column<Rank, LocksOfRank>& all, Rank rank,
                                const OpenLock& lock) {
  std::vector<Need> needs;
  for (const Rank other : all.ids()) {
    if (other != rank && std::ranges::any_of(all[other].locks, [&](const OpenLock& theirs) {
          return !theirs.is_awaited && theirs.conflicts_with(lock);
        })) {
      needs.push_back({.what = Awaited::unlock, .peer = other, .communicator = lock.window});
    }
  }
  if (lock.target.valid() && !all[lock.target].is_in_mpi) {
    needs.push_back({.what = Awaited::progress, .peer = lock.target, .communicator = lock.window});
  }
  return needs;
}

}  // namespace

void add_needs_of_locks(const Context& context, CallsByRank& calls) {
  const Trace& trace = context.trace;
  if (!trace.definitions.has_windows()) {
    return;
  }
  Column<Rank, LocksOfRank> all(trace.ranks.size());
  for (const Rank rank : trace.local_ranks()) {
    // An unlock may have gone unrecorded.
    all[rank] = locks_of(trace.ranks[rank]);
    if (trace.coverage(rank).gaps.recording_off) {
      all[rank].locks.clear();
    }
  }
  shards::share_by_rank(context.exchange, trace, all);

  for (const Rank rank : trace.local_ranks()) {
    for (BlockedCall& call : calls[rank]) {
      if (!call.needs.empty() || call.range.length() < proof_of_blocking ||
          !is_one_sided(trace.region_of(call.call).role)) {
        continue;
      }
      call.needs_all = false;
      for (const OpenLock& lock : all[rank].locks) {
        if (lock.is_awaited) {
          std::ranges::copy(needs_of_lock(all, rank, lock), std::back_inserter(call.needs));
        }
      }
    }
  }
}

}  // namespace landfall::analysis::findings
