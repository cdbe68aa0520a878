// Why each call took its time: late peer, stalled, other messages, I/O, unknown or own work.
//
// Only what is not own work is stored, as wait states of 24 bytes each.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/matching/dependencies.hpp"

namespace landfall::analysis {

/// The parts of one or more calls. They add up to the time in those calls.
struct Parts {
  /// The other side had not yet posted, or a rank had not yet entered the collective.
  model::Duration late_peer{};
  /// Both sides had posted, but the message moved only when the peer came back into MPI.
  model::Duration stalled{};
  /// The call was completing requests that it was not asked about.
  model::Duration other_messages{};
  /// The trace does not say whom the call depends on, so this may be waiting or work.
  model::Duration unknown{};
  /// What is left of a file call, or of a Wait for one.
  model::Duration io{};
  /// The rest: the transfer, or the collective's algorithm.
  model::Duration own_work{};

  model::Duration total() const {
    return late_peer + stalled + other_messages + unknown + io + own_work;
  }
  Parts& operator+=(const Parts& other) {
    late_peer += other.late_peer;
    stalled += other.stalled;
    other_messages += other.other_messages;
    unknown += other.unknown;
    io += other.io;
    own_work += other.own_work;
    return *this;
  }
  friend bool operator==(const Parts&, const Parts&) = default;
};

/// The first four are the kinds of late peer.
enum class Reason : std::uint8_t {
  late_sender,    ///< Also an origin's late Win_complete.
  late_receiver,  ///< Also a target's late Win_post.
  late_arrival,
  held_lock,
  stalled,
  other_messages,
  unknown,
  io,  ///< Only in a Wait or Test: a file call's own time needs no wait state.
};

constexpr bool is_late_peer(Reason reason) {
  return reason <= Reason::held_lock;
}

/// Whether the call stood still for a peer that is known, or known to be absent.
constexpr bool is_wait_for_peer(Reason reason) {
  return reason <= Reason::stalled;
}

/// A part of one call that was not its own work.
struct WaitState {
  using BitFields = void;  ///< So it is packed as it is.

  model::TimeRange range;
  model::CallId call;
  Reason reason : 3 = Reason::late_sender;
  bool is_link : 1 = false;
  std::uint32_t row : 28 = 0;

  /// The row of unknown time, and of an unfinished call's wait for a peer that the record never
  /// shows coming. No table may be longer.
  static constexpr std::uint32_t no_row = (1U << 28) - 1;

  /// Throws if `row` does not fit.
  static WaitState of(model::CallId call, model::TimeRange range, Reason reason, std::uint32_t row);
  static WaitState of(model::CallId call, model::TimeRange range, Reason reason, LinkId link);

  /// The request that was waited for, or the last of the other messages. Invalid if there is none.
  model::RequestId request() const {
    const bool has_one = !is_link && reason != Reason::late_arrival && row != no_row;
    return has_one ? model::RequestId(row) : model::RequestId();
  }
  /// For late_arrival only.
  model::CollectiveId collective() const { return model::CollectiveId(row); }
  LinkId link() const { return LinkId(row); }

  WaitState during(model::TimeRange part) const {
    WaitState piece = *this;
    piece.range = part;
    return piece;
  }
};

/// The peer's call that posted the other side, or that entered the collective. Invalid for unknown
/// time, and if the record ends before the peer did.
inline PeerCall peer_of(const Dependencies& dependencies, const WaitState& state) {
  if (state.row == WaitState::no_row) {
    return {};
  }
  if (state.is_link) {
    return dependencies.links()[state.link()].peer;
  }
  return state.reason == Reason::late_arrival ? dependencies.of(state.collective())
                                              : dependencies.of(state.request());
}

struct TimeSplit {
  /// Ordered by call and then by time, and never overlapping within a thread. Only local ranks have
  /// any.
  model::Column<model::Rank, model::Rows<WaitState>> wait_states;
  model::Duration unknown{};  ///< Of all calls on all shards.

  /// A binary search: passes over all calls should use a PartsCursor.
  std::span<const WaitState> wait_states_in(model::Rank rank,
                                            model::IdRange<model::CallId> calls) const;
  std::span<const WaitState> wait_states_of(model::CallRef call) const {
    return wait_states_in(call.rank, {call.id, call.id.next()});
  }

  /// The parts of what lies within `range`. Of folded polls, only the polls' own time counts.
  Parts parts_of(const model::Trace& trace, model::CallRef call,
                 model::TimeRange range = model::all_time) const;
};

/// TimeSplit::parts_of in constant time, for calls of one rank that are visited in rising order.
class PartsCursor {
 public:
  PartsCursor(const model::Trace& trace, const TimeSplit& split, model::Rank rank,
              model::CallId first = model::CallId(0));

  [[gnu::always_inline]] Parts parts_of(model::CallId call,
                                        model::TimeRange range = model::all_time) {
    const bool has_waits = advance_to(wait_states_, call);
    const bool is_fold = advance_to(folds_, call);
    if (has_waits || is_fold || is_file_call(call)) {
      return divided(call, range);
    }
    return {.own_work = calls_.range(call).overlap(range)};
  }

  /// Calls `visit(CallId, const Parts&)` for each of `ids`. It is compiled a second time for the
  /// many calls that are all own work.
  template <class Visit>
  [[gnu::flatten]] void for_each(model::IdRange<model::CallId> ids, model::TimeRange range,
                                 Visit visit) {
    for (model::CallId call = ids.first; call < ids.last; call = call.next()) {
      advance_to(wait_states_, call);
      advance_to(folds_, call);
      const model::CallId next_divided =
          std::min({ids.last, wait_states_.empty() ? ids.last : wait_states_.front().call,
                    folds_.empty() ? ids.last : folds_.front().call});
      for (; call < next_divided && !is_file_call(call); call = call.next()) {
        visit(call, Parts{.own_work = calls_.range(call).overlap(range)});
      }
      if (call < ids.last) {
        visit(call, divided(call, range));
      }
    }
  }

 private:
  [[gnu::always_inline]] bool is_file_call(model::CallId call) const {
    return is_file(definitions_.regions[calls_.region[call]].role);
  }

  /// Drops the entries before `call`, and says whether the next is that call's.
  template <class Entry>
  static bool advance_to(std::span<const Entry>& entries, model::CallId call) {
    while (!entries.empty() && entries.front().call < call) {
      entries = entries.subspan(1);
    }
    return !entries.empty() && entries.front().call == call;
  }
  [[gnu::noinline]] Parts divided(model::CallId call, model::TimeRange range) const;

  const model::Definitions& definitions_;
  const model::Calls& calls_;
  std::span<const WaitState> wait_states_;
  std::span<const model::Fold> folds_;
};

/// Collective.
TimeSplit split_time(const model::Trace& trace, const Matching& matching,
                     const model::Progress& progress = {}, const shards::Exchange& exchange = {});

}  // namespace landfall::analysis
