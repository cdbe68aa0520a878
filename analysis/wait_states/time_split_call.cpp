// Splits the time of one call. Where two reasons apply at once, a late peer comes before a stall,
// and a stall before other messages: removing the second would not make the call return sooner.
#include <algorithm>

#include "analysis/assumptions.hpp"
#include "analysis/matching/probes.hpp"
#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"
#include "analysis/wait_states/time_split_rank.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

[[gnu::always_inline]] inline WaitState state_of(const CallActivity& activity, TimeRange range,
                                                 Reason reason, std::uint32_t row) {
  return WaitState::of(activity.call, clipped(range, activity.window), reason, row);
}

[[gnu::always_inline]] inline WaitState wait_until(const CallActivity& activity, Time end,
                                                   Reason reason, std::uint32_t row) {
  return state_of(activity, {activity.window.begin, end}, reason, row);
}

[[gnu::always_inline]] inline WaitState no_wait(const CallActivity& activity) {
  return wait_until(activity, activity.window.begin, Reason::late_sender, WaitState::no_row);
}

/// Whether the record of `peer` would show anything that it did until the job ended.
bool is_recorded_to_the_end(const Trace& trace, Rank peer) {
  return trace.coverage(peer).shows_the_rest() && is_interrupted(trace.ranks[peer].ending);
}

bool by_time(const WaitState& a, const WaitState& b) {
  return a.range.begin < b.range.begin;
}

}  // namespace

CallExplainer::CallExplainer(const SplitInput& input)
    : in_(input), process_(input.trace.ranks[input.rank]), requests_(process_.requests) {
  for (const CollectiveId id : process_.collectives.ids()) {
    if (const RequestId request = process_.collectives.request[id]; request.valid()) {
      nonblocking_collectives_.emplace_back(request, id);
    }
  }
  std::sort(nonblocking_collectives_.begin(), nonblocking_collectives_.end());
}

std::span<const WaitState> CallExplainer::explain(const CallActivity& activity) {
  wait_states_.clear();
  const WaitState late = longest_wait(activity);
  if (late.range.length() >= shortest_state) {
    wait_states_.push_back(late);
  }
  const bool stalls_often = !in_.often_stalled.empty() &&
                            in_.often_stalled.contains(caller_of(
                                in_.trace, call_site_of(in_.trace, {in_.rank, activity.call})));
  // A short wait for a message is latency, unless it is at a place where several longer ones stall.
  const Duration shortest = stalls_often ? longest_quick_call : shortest_absence;
  if (activity.window.end - late.range.end >= shortest && !activity.own.empty()) {
    add_stalls(activity, late.range.end, shortest);
  }
  add_absences(activity, late.range.end);
  if (!activity.others.empty()) {
    find_other_messages(activity);
    if (late.range.length() >= shortest_state && late.row != WaitState::no_row) {
      exclude_messages_with(peer_of(in_.dependencies, late).call.rank);
    }
    add_other_messages();
  }
  add_unknown_and_io(activity);
  return wait_states_;
}

WaitState CallExplainer::longest_wait(const CallActivity& activity) const {
  WaitState longest = wait_for_requests(activity);
  for (const LinkId id : activity.links) {
    const WaitState wait = wait_for(id, activity);
    longest = wait.range.end > longest.range.end ? wait : longest;
  }
  return longest;
}

WaitState CallExplainer::wait_for(LinkId id, const CallActivity& activity) const {
  const Link& link = in_.dependencies.links()[id];
  if (link.kind > Link::Kind::lock) {
    return no_wait(activity);
  }
  const Reason reason = link.kind == Link::Kind::lock   ? Reason::held_lock
                        : link.kind == Link::Kind::post ? Reason::late_receiver
                                                        : Reason::late_sender;
  const Rank peer = link.peer.call.rank;
  if (!link.peer.valid()) {
    return wait_for_absent(peer, link.context, reason, activity);
  }
  // A call that returns before the peer has come did not need it.
  const bool waited =
      link.range.end - in_.trace.clock_error_between(in_.rank, peer) <= activity.window.end;
  return waited ? WaitState::of(activity.call, clipped(link.range, activity.window), reason, id)
                : no_wait(activity);
}

/// Waitall waits for its last peer, and Waitany and Waitsome for their first.
WaitState CallExplainer::wait_for_requests(const CallActivity& activity) const {
  if (activity.collective.valid()) {
    return wait_for(activity.collective, activity);
  }
  if (activity.probe != nullptr) {
    return wait_for(*activity.probe, activity);
  }
  WaitState chosen = no_wait(activity);
  const bool any = in_.trace.region_of({in_.rank, activity.call}).role == CallRole::wait_any;
  for (const RequestId id : activity.own) {
    const WaitState wait = wait_for(id, activity);
    const bool longer = wait.range.end > chosen.range.end;
    if (id == activity.own.front() || (any ? !longer : longer)) {
      chosen = wait;
    }
  }
  const bool may_be_exchange = chosen.reason == Reason::late_receiver && activity.own.size() > 1 &&
                               chosen.row != WaitState::no_row;
  return may_be_exchange ? as_late_sender(chosen, activity) : chosen;
}

/// Turns a wait for a late receiver into one for a late sender, if a receive from the same peer
/// waited about as long. In an exchange, the peer posts its send and its receive in either order,
/// and that order should not decide the kind of wait.
WaitState CallExplainer::as_late_sender(const WaitState& late, const CallActivity& activity) const {
  for (const RequestId id : activity.own) {
    if (requests_.traits[id].kind == RequestKind::receive &&
        requests_.peer[id] == requests_.peer[late.request()]) {
      const WaitState wait = wait_for(id, activity);
      if (late.range.length() > Duration::zero() &&
          is_nearly_all(wait.range.length(), late.range.length())) {
        return wait.during(late.range);
      }
    }
  }
  return late;
}

WaitState CallExplainer::wait_for(RequestId id, const CallActivity& activity) const {
  const RequestTraits traits = requests_.traits[id];
  if (traits.kind == RequestKind::collective) {
    const CollectiveId collective = collective_of(id);
    return collective.valid() ? wait_for(collective, activity) : no_wait(activity);
  }
  const Time completed = requests_.completed[id];
  if (traits.kind == RequestKind::other || traits.mode == SendMode::buffered ||
      completed <= activity.window.begin) {
    return no_wait(activity);
  }
  const bool send = traits.kind == RequestKind::send;
  const Reason reason = send ? Reason::late_receiver : Reason::late_sender;
  const PeerCall peer = in_.dependencies.entry_of(id);
  if (!peer.valid()) {
    return completed == never && !in_.dependencies.is_unpaired(id)
               ? wait_for_absent(requests_.peer[id], requests_.communicator[id], reason, activity)
               : no_wait(activity);
  }
  // A send that completes before its receive is posted went eagerly. Without the completion's
  // time, one among several requests may have done so too.
  const bool unsure = traits.timing == Timing::reported && activity.own.size() > 1 &&
                      !in_.dependencies.eager_limit().needs_its_receive(requests_, id);
  if (send && (peer.entered > completed || unsure)) {
    return no_wait(activity);
  }
  return wait_until(activity, std::min(peer.entered, completed), reason, id.index());
}

WaitState CallExplainer::wait_for(CollectiveId id, const CallActivity& activity) const {
  const Time finished = range_of(in_.trace, {in_.rank, id}).end;
  const bool unfinished =
      finished >= process_.recorded.end && process_.is_unfinished(activity.call);
  if (unfinished && process_.collectives.shape[id] != CollectiveShape::neighbourhood &&
      in_.dependencies.attendance(id).members <
          size_of(in_.trace, process_.collectives.communicator[id])) {
    return wait_for_absent(Rank(), process_.collectives.communicator[id], Reason::late_arrival,
                           activity);
  }
  const PeerCall awaited = in_.dependencies.of(id);
  if (awaited.call.rank == in_.rank) {
    return no_wait(activity);
  }
  return wait_until(activity, std::min(awaited.entered, finished), Reason::late_arrival,
                    id.index());
}

/// A probe waits for the sender of the message that the receive after it takes.
WaitState CallExplainer::wait_for(const Probe& probe, const CallActivity& activity) const {
  if (const RequestId id = receive_after(process_, probe); id.valid()) {
    const PeerCall send = in_.dependencies.of(id);
    return send.valid() ? wait_until(activity, send.entered, Reason::late_sender, id.index())
                        : no_wait(activity);
  }
  return wait_for_absent(probe.peer, probe.communicator, Reason::late_sender, activity);
}

/// The wait of a call that never returned, for a peer that never came. An invalid `peer` stands
/// for any member of `context`.
WaitState CallExplainer::wait_for_absent(Rank peer, CommunicatorId context, Reason reason,
                                         const CallActivity& activity) const {
  const bool known = peer.index() < in_.trace.ranks.size()
                         ? is_recorded_to_the_end(in_.trace, peer)
                         : in_.shows_all_ranks && !in_.dependencies.has_outsiders(context);
  return known && in_.trace.loaded.end >= in_.trace.duration &&
                 process_.is_unfinished(activity.call)
             ? wait_until(activity, activity.window.end, reason, WaitState::no_row)
             : no_wait(activity);
}

/// Only the request that completed last can have kept the call from returning.
void CallExplainer::add_stalls(const CallActivity& activity, Time after, Duration shortest) {
  RequestId last = activity.own.front();
  bool timed = true;
  bool one_peer = true;
  for (const RequestId id : activity.own) {
    // Of requests that seem to complete together, the largest is the likeliest to have been last.
    if (std::pair(requests_.completed[id], requests_.bytes[id]) >
        std::pair(requests_.completed[last], requests_.bytes[last])) {
      last = id;
    }
    timed = timed && requests_.traits[id].timing == Timing::exact;
    one_peer = one_peer && requests_.peer[id] == requests_.peer[activity.own.front()];
  }
  const RequestTraits traits = requests_.traits[last];
  const TimeRange window{after, requests_.completed[last]};
  if (!(timed || one_peer) || window.end == never || window.length() < shortest ||
      traits.kind > RequestKind::receive || traits.mode == SendMode::buffered) {
    return;
  }
  completions_.assign(activity.own.begin(), activity.own.end());
  completions_.insert(completions_.end(), activity.others.begin(), activity.others.end());
  const TimeRange in_flight =
      clipped(window, {std::max(both_posted(last), in_.trace.loaded.begin), never});
  for (const TimeRange range : find_stalls(in_, last, in_flight, shortest, completions_)) {
    wait_states_.push_back(state_of(activity, range, Reason::stalled, last.index()));
  }
}

/// Where several peers were away at once, the last to come back held the call up.
void CallExplainer::add_absences(const CallActivity& activity, Time after) {
  for (LinkId id = activity.links.last; id != activity.links.first;) {
    id = id.previous();
    if (const Link& link = in_.dependencies.links()[id]; link.is_absence()) {
      fill(WaitState::of(activity.call, clipped(link.range, {after, activity.window.end}),
                         Reason::stalled, id));
    }
  }
}

/// Gives each of the other requests the time since the completion before it.
void CallExplainer::find_other_messages(const CallActivity& activity) {
  completions_.assign(activity.others.begin(), activity.others.end());
  std::uint64_t other_bytes = 0;
  for (const RequestId id : activity.others) {
    other_bytes += bytes_of(id);
  }
  const bool collective = activity.collective.valid();
  std::uint64_t own_bytes = collective ? bytes_of(activity.collective) : 0;
  Time own_end = collective ? activity.window.end : activity.window.begin;
  for (const RequestId id : activity.own) {
    if (requests_.completed[id] > activity.window.begin) {
      completions_.push_back(id);
      own_bytes += bytes_of(id);
      own_end = std::max(own_end, requests_.completed[id]);
    }
  }
  const auto order = [&](RequestId id) {
    return std::tuple(requests_.completed[id], requests_.reported_in[id] == activity.call, id);
  };
  std::sort(completions_.begin(), completions_.end(),
            [&](RequestId a, RequestId b) { return order(a) < order(b); });

  // While the call's own data is moving too, the two share the time by their sizes.
  const double other_share =
      static_cast<double>(other_bytes + 1) /
      (static_cast<double>(other_bytes + 1) + static_cast<double>(own_bytes));
  // The other messages get no more time than a very slow link would need for them. A few bytes that
  // arrive at the end of a long call do not explain that call.
  Duration budget = order_of_magnitude * time_to_move(other_bytes, slow_network_rate) +
                    longest_latency * static_cast<std::int64_t>(activity.others.size());
  other_messages_.clear();
  Time previous = activity.window.begin;
  const bool may_be_waiting = lacks_peer_until(activity) > activity.window.begin;
  for (const RequestId id : completions_) {
    const Time end = std::min(requests_.completed[id], activity.window.end);
    if (requests_.reported_in[id] != activity.call &&
        !(may_be_waiting && in_.dependencies.lacks_peer(id))) {
      Duration time = std::max(Duration::zero(), end - std::max(previous, both_posted(id)));
      time = std::min(budget, end <= own_end ? scaled(time, other_share) : time);
      budget -= time;
      other_messages_.push_back(
          state_of(activity, {end - time, end}, Reason::other_messages, id.index()));
    }
    previous = std::max(previous, end);
  }
}

/// Takes out of the wait for a late peer the time in which that peer was completing this rank's own
/// messages. That time is booked as other messages.
void CallExplainer::exclude_messages_with(Rank late_rank) {
  const WaitState late = wait_states_.front();
  taken_.clear();
  for (const WaitState& message : other_messages_) {
    const RequestRef partner = in_.dependencies.partner(message.request());
    if (!partner.valid() || partner.rank != late_rank ||
        message.range.overlap(late.range) == Duration::zero()) {
      continue;
    }
    if (const auto peer = in_.partners.ask(late_rank, {partner.id})) {
      const TimeRange range = clipped(message.range, {peer->completing_since, late.range.end});
      if (range.length() > Duration::zero()) {
        taken_.push_back(range);
      }
    }
  }
  wait_states_.erase(wait_states_.begin());
  for_each_outside(taken_, late.range,
                   [&](TimeRange range) { wait_states_.push_back(late.during(range)); });
  std::sort(wait_states_.begin(), wait_states_.end(), by_time);
}

void CallExplainer::mark_taken() {
  taken_.clear();
  for (const WaitState& state : wait_states_) {
    taken_.push_back(state.range);
  }
}

void CallExplainer::add_other_messages() {
  mark_taken();
  const std::size_t first = wait_states_.size();
  for (const WaitState& message : other_messages_) {
    for_each_outside(taken_, message.range, [&](TimeRange range) {
      if (wait_states_.size() > first && wait_states_.back().range.end == range.begin) {
        range.begin = wait_states_.back().range.begin;
        wait_states_.pop_back();
      }
      wait_states_.push_back(message.during(range));
    });
  }
  std::sort(wait_states_.begin(), wait_states_.end(), by_time);
}

void CallExplainer::fill(const WaitState& state) {
  if (state.range.length() <= Duration::zero()) {
    return;
  }
  mark_taken();
  for_each_outside(taken_, state.range,
                   [&](TimeRange range) { wait_states_.push_back(state.during(range)); });
  std::sort(wait_states_.begin(), wait_states_.end(), by_time);
}

Time CallExplainer::lacks_peer_until(const CallActivity& activity) const {
  const Dependencies& dependencies = in_.dependencies;
  if (activity.collective.valid() && dependencies.lacks_peer(activity.collective)) {
    return activity.window.end;
  }
  if (activity.probe != nullptr) {
    const RequestId receive = receive_after(process_, *activity.probe);
    if (!receive.valid() || dependencies.lacks_peer(receive)) {
      return activity.window.end;
    }
  }
  Time until = activity.window.begin;
  for (const RequestId id : activity.own) {
    const CollectiveId collective =
        requests_.traits[id].kind == RequestKind::collective ? collective_of(id) : CollectiveId();
    if (collective.valid() ? dependencies.lacks_peer(collective) : dependencies.lacks_peer(id)) {
      until = std::max(until, requests_.completed[id]);
    }
  }
  return until;
}

/// Books the time that nothing else explains as unknown while the call may have depended on unnamed
/// ranks, and as I/O while it waited for a file.
void CallExplainer::add_unknown_and_io(const CallActivity& activity) {
  const CallRole role = in_.trace.region_of({in_.rank, activity.call}).role;
  const bool may_wait_unseen =
      activity.is_opaque || (process_.is_unfinished(activity.call) &&
                             (role == CallRole::window_sync || role == CallRole::collective_file ||
                              (activity.collective.valid() &&
                               !is_ordinary(process_.collectives.shape[activity.collective]))));
  Time unknown_until = may_wait_unseen ? activity.window.end : lacks_peer_until(activity);
  Time io_until = activity.window.begin;
  for (const LinkId id : activity.links) {
    if (in_.dependencies.links()[id].kind == Link::Kind::unknown) {
      unknown_until = activity.window.end;
    }
  }
  for (const RequestId id : activity.own) {
    if (requests_.traits[id].kind <= RequestKind::receive) {
      continue;
    }
    const CallRole posted_by = in_.trace.region_of({in_.rank, requests_.posted_in[id]}).role;
    if (is_file(posted_by)) {
      io_until = std::max(io_until, requests_.completed[id]);
    } else if (requests_.traits[id].kind == RequestKind::other &&
               !(is_one_sided(posted_by) && in_.has_windows)) {
      unknown_until = std::max(unknown_until, requests_.completed[id]);
    }
  }
  fill(wait_until(activity, unknown_until, Reason::unknown, WaitState::no_row));
  fill(wait_until(activity, io_until, Reason::io, WaitState::no_row));
}

CollectiveId CallExplainer::collective_of(RequestId id) const {
  const auto found =
      std::lower_bound(nonblocking_collectives_.begin(), nonblocking_collectives_.end(),
                       std::pair(id, CollectiveId(0)));
  return found != nonblocking_collectives_.end() && found->first == id ? found->second
                                                                       : CollectiveId();
}

/// When nothing but the transfer was left to do for a request.
Time CallExplainer::both_posted(RequestId id) const {
  if (requests_.traits[id].kind == RequestKind::collective && collective_of(id).valid()) {
    return in_.dependencies.of(collective_of(id)).entered;
  }
  return in_.dependencies.both_posted(id);
}

std::uint64_t CallExplainer::bytes_of(RequestId id) const {
  return requests_.traits[id].kind == RequestKind::collective && collective_of(id).valid()
             ? bytes_of(collective_of(id))
             : in_.dependencies.bytes_received(id);
}

std::uint64_t CallExplainer::bytes_of(CollectiveId id) const {
  return std::max(process_.collectives.bytes_sent[id], process_.collectives.bytes_received[id]);
}

}  // namespace landfall::analysis
