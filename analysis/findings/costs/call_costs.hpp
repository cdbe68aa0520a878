// What each call moved, and how long that took it once its peers had come.
#pragma once

#include <mutex>

#include "analysis/findings/costs/figures.hpp"
#include "analysis/findings/tally.hpp"

namespace landfall::analysis::findings {

/// Some messages, collectives or accesses of one call.
struct Operations {
  std::uint32_t count = 0;
  float bytes = 0;  ///< Of a collective, one rank's part.

  std::uint64_t whole_bytes() const {
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(std::min(bytes, 1e18F)));
  }
  std::uint64_t bytes_of_each() const { return count > 1 ? whole_bytes() / count : whole_bytes(); }
};

/// What one call moved. A pass holds these 32 bytes for each call of one rank.
struct Moved {
  Operations begun;
  Operations done;                 ///< Those whose work fell into the call.
  model::RequestId request;        ///< The last of those to complete, if they are messages.
  model::Rank peer;                ///< Of any of them.
  model::CollectiveId collective;  ///< Any of them.
  TransferKind transfer_kind = TransferKind::none;
  bool scattered = false;   ///< On either side of a message.
  bool lacks_peer = false;  ///< See Dependencies::lacks_peer.
};

struct CallCost {
  model::CallRef call;
  CallSite site;
  /// Its own work, I/O and other messages, less what an earlier finding explains.
  model::Duration time{};
  model::Duration waited{};  ///< For a late or absent peer.
  model::TimeRange range;    ///< The end of the call, as long as that work.
  const Moved& moved;

  Occurrence occurrence(model::Duration excess) const {
    return {.call = call, .site = site, .range = range, .time = excess, .request = moved.request};
  }
};

/// Reads the calls of this shard's ranks. Threads may share it.
class CallCosts {
 public:
  /// Collective.
  explicit CallCosts(const Context& context);

  /// Whether the rank's time in MPI, apart from waiting, is this share of the run.
  bool works_for(model::Rank rank, double share_of_run) const;

  /// Calls `visit(const CallCost&)` in order, for each call between MPI_Init and MPI_Finalize that
  /// returned and that `wanted(CallId)` picks. A call that may have waited for a peer which is not
  /// on record is left out, however quick it was: its cost is not known.
  template <class Wanted, class Visit>
  void for_each(model::Rank rank, Wanted wanted, Visit visit) const;
  template <class Visit>
  void for_each(model::Rank rank, Visit visit) const {
    for_each(
        rank, [](model::CallId /*call*/) { return true; }, visit);
  }

 private:
  static model::IdRange<model::CallId> returned_within(const model::Calls& calls,
                                                       const model::Thread& thread,
                                                       model::TimeRange range);
  using MovedByCall = model::Column<model::CallId, Moved>;
  [[gnu::noinline]] MovedByCall moved_by(model::Rank rank) const;
  void give_back(MovedByCall moved) const;

  const Context& context_;
  /// The requests whose other sides have a scattered datatype.
  model::Column<model::Rank, std::vector<model::RequestId>> scattered_partners_;
  mutable std::mutex mutex_;
  /// Tables that a pass is done with. Fresh memory would cost more than filling it.
  mutable std::vector<MovedByCall> spare_;
};

template <class Wanted, class Visit>
void CallCosts::for_each(model::Rank rank, Wanted wanted, Visit visit) const {
  const model::Process& process = context_.trace.ranks[rank];
  const model::TimeRange working = context_.efficiency.ranks[rank].working;
  MovedByCall moved;
  for (const model::Thread& thread : process.threads) {
    PartsCursor cursor(context_.trace, context_.split, rank, thread.calls.first);
    std::span<const model::TimeRange> claims = context_.claims(rank);
    for (const model::CallId id : returned_within(process.calls, thread, working)) {
      if (!wanted(id)) {
        continue;
      }
      const model::TimeRange whole = process.calls.range(id);
      if (moved.empty()) {
        moved = moved_by(rank);
      }
      const Parts parts = cursor.parts_of(id);
      if (parts.unknown > model::Duration::zero() || moved[id].lacks_peer) {
        continue;
      }
      model::Duration time = parts.own_work + parts.io + parts.other_messages;
      const model::TimeRange range{whole.end - time, whole.end};
      while (!claims.empty() && claims.front().end <= range.begin) {
        claims = claims.subspan(1);
      }
      if (!claims.empty() && claims.front().begin < range.end) {
        time -= context_.claimed(rank, range);
      }
      visit(CallCost{{rank, id},
                     {process.calls.region[id], process.calls.path[id]},
                     time,
                     parts.late_peer + parts.stalled,
                     range,
                     moved[id]});
    }
  }
  give_back(std::move(moved));
}

}  // namespace landfall::analysis::findings
