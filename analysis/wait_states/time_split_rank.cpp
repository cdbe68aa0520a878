// Walks one rank's calls, and hands each one its requests, collective and probe.
#include "analysis/wait_states/time_split_rank.hpp"

#include "analysis/assumptions.hpp"
#include "analysis/matching/order.hpp"
#include "analysis/ranges.hpp"
#include "analysis/wait_states/polls.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// Rows of one table, in the order of the calls that a column of it names.
template <class RowId>
class RowsByCall {
 public:
  template <class Wanted>
  RowsByCall(const Column<RowId, CallId>& calls, Wanted wanted) : calls_(calls) {
    for (const RowId id : calls.ids()) {
      if (calls[id].valid() && wanted(id, calls[id])) {
        rows_.push_back(id);
      }
    }
    if (!sort_by_insertion()) {
      sort_stably(rows_, [&](RowId id) { return calls[id].index(); });
    }
  }

  /// Invalid, which sorts last, when no row is left.
  CallId next_call() const { return next_ < rows_.size() ? calls_[rows_[next_]] : CallId(); }

  void mark_calls(Column<CallId, std::uint8_t>& marks) const {
    for (const RowId id : rows_) {
      marks[calls_[id]] = 1;
    }
  }

  std::span<const RowId> take(CallId call) {
    const std::size_t first = next_;
    while (next_call() == call) {
      ++next_;
    }
    return {rows_.data() + first, next_ - first};
  }

 private:
  /// Quick for the many programs that finish requests nearly in the order of posting. Gives up and
  /// returns false after too many moves.
  bool sort_by_insertion() {
    constexpr std::size_t most_moves_a_row = 4;
    std::size_t moves_left = most_moves_a_row * rows_.size();
    for (std::size_t sorted = 1; sorted < rows_.size(); ++sorted) {
      for (std::size_t at = sorted; at > 0 && calls_[rows_[at]] < calls_[rows_[at - 1]]; --at) {
        if (moves_left-- == 0) {
          return false;
        }
        std::swap(rows_[at], rows_[at - 1]);
      }
    }
    return true;
  }

  const Column<RowId, CallId>& calls_;
  std::vector<RowId> rows_;
  std::size_t next_ = 0;
};

/// The first call from `call` on that needs a row in Collectives and is long enough to have waited.
CallId next_needing_row(const Calls& calls, const Column<RegionId, std::uint8_t>& needs,
                        CallId call) {
  for (; call.index() < calls.size(); call = call.next()) {
    if (needs[calls.region[call]] != 0 && calls.range(call).length() >= shortest_state) {
      return call;
    }
  }
  return {};
}

/// Whether a request can give a wait state to the call that reports it. Most cannot: their peers
/// had come, and the call is too short for a stall.
bool may_hold_up(const SplitInput& input, const Process& process, RequestId id, CallId call) {
  const TimeRange range = process.calls.range(call);
  const CallRole role = input.trace.region_of({input.rank, call}).role;
  const bool is_plain = role == CallRole::send || role == CallRole::receive ||
                        role == CallRole::send_receive || role == CallRole::wait_all ||
                        role == CallRole::wait_any;
  if (!is_plain ||
      range.length() >= (input.often_stalled.empty() ? shortest_absence : longest_quick_call)) {
    return true;
  }
  if (range.length() < shortest_state) {
    return false;
  }
  const PeerCall peer = input.dependencies.entry_of(id);
  const bool went_eagerly = process.requests.traits[id].kind == RequestKind::send &&
                            peer.entered > process.requests.completed[id];
  return !peer.valid() || (!went_eagerly && peer.entered - range.begin >= shortest_state);
}

/// Marks at least the calls whose own requests can matter to their wait states.
[[gnu::flatten]] Column<CallId, std::uint8_t> suspect_calls(
    const SplitInput& input, const RowsByCall<RequestId>& others,
    const RowsByCall<CollectiveId>& collectives) {
  const Process& process = input.trace.ranks[input.rank];
  Column<CallId, std::uint8_t> marks(process.calls.size());
  for (const RequestId id : process.requests.ids()) {
    if (const CallId call = process.requests.reported_in[id];
        call.valid() && marks[call] == 0 && may_hold_up(input, process, id, call)) {
      marks[call] = 1;
    }
  }
  others.mark_calls(marks);
  collectives.mark_calls(marks);
  for (const Probe& probe : process.probes) {
    marks[probe.call] = 1;
  }
  for (const Link& link : input.dependencies.links()) {
    marks[link.call] = 1;
  }
  return marks;
}

/// Adds to `result` the pieces of `found` that lie within `among`.
void add_pieces(const Calls& calls, IdRange<CallId> among, std::span<const WaitState> found,
                Rows<WaitState>& result) {
  for (const WaitState& state : found) {
    for (const CallId call : among.size() == 1 ? among : calls.overlapping(among, state.range)) {
      WaitState piece = state.during(clipped(state.range, calls.range(call)));
      piece.call = call;
      if (piece.range.length() >= shortest_state) {
        result.push_back(piece);
      }
    }
  }
}

}  // namespace

Rows<WaitState> split_rank(const SplitInput& input) {
  const Trace& trace = input.trace;
  const Process& process = trace.ranks[input.rank];
  const Requests& requests = process.requests;
  const auto has_time = [&](CallId call) {
    return process.calls.range(call).length() >= shortest_state;
  };

  RowsByCall others(requests.completed_in, [&](RequestId id, CallId call) {
    return call != requests.reported_in[id] && call != requests.posted_in[id] &&
           requests.traits[id].outcome != Outcome::cancelled &&
           process.calls.range(call).length() >= longest_quick_call;
  });
  RowsByCall collectives(process.collectives.call, [&](CollectiveId id, CallId call) {
    return !process.collectives.request[id].valid() && has_time(call);
  });
  const Column<CallId, std::uint8_t> is_suspect = suspect_calls(input, others, collectives);
  RowsByCall own(requests.reported_in, [&](RequestId id, CallId call) {
    const Outcome outcome = requests.traits[id].outcome;
    return is_suspect[call] != 0 && (outcome == Outcome::reported || outcome == Outcome::pending) &&
           (has_time(call) || is_poll(trace.region_of({input.rank, call})));
  });
  auto probe = process.probes.begin();
  const Links& links = input.dependencies.links();
  LinkId link(0);
  CallId needing_row = next_needing_row(process.calls, input.needs_row, CallId(0));

  Rows<WaitState> result;
  // Pages that are never touched cost nothing, while growing by doubling would triple the peak.
  result.reserve(process.calls.size());
  CallExplainer explainer(input);
  for (CallId unexplained(0);;) {
    const CallId call =
        std::min({own.next_call(), others.next_call(), collectives.next_call(), needing_row,
                  probe != process.probes.end() ? probe->call : CallId(),
                  links.ids().contains(link) ? links[link].call : CallId()});
    if (!call.valid()) {
      break;
    }
    CallActivity activity{.call = call, .own = own.take(call), .others = others.take(call)};
    if (const auto rows = collectives.take(call); !rows.empty()) {
      activity.collective = rows.front();
    }
    if (call == needing_row) {
      activity.is_opaque = !activity.collective.valid();
      needing_row = next_needing_row(process.calls, input.needs_row, call.next());
    }
    for (; probe != process.probes.end() && probe->call == call; ++probe) {
      activity.probe = &*probe;
    }
    for (activity.links = {link, link}; links.ids().contains(link) && links[link].call == call;) {
      activity.links.last = link = link.next();
    }
    const CallId first = first_poll(trace, {input.rank, call}, unexplained);
    activity.window = {process.calls.enter[first], process.calls.leave[call]};
    add_pieces(process.calls, {first, call.next()}, explainer.explain(activity), result);
    unexplained = call.next();
  }
  // The heap reuses small blocks, so there the spare capacity is real memory.
  constexpr std::size_t small_list = 1U << 20;
  if (result.size() < small_list) {
    result.shrink_to_fit();
  }
  return result;
}

}  // namespace landfall::analysis
