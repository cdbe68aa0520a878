#include "analysis/wait_states/stalls.hpp"

#include "analysis/assumptions.hpp"
#include "analysis/effort.hpp"
#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// The time after which the peer had nothing more to do for the message.
Time peer_needed_until(const Process& peer, RequestId side) {
  const RequestTraits traits = peer.requests.traits[side];
  // A buffered send is complete once it is copied, long before it has left.
  return traits.mode == SendMode::buffered || traits.outcome == Outcome::freed
             ? never
             : peer.requests.completed[side];
}

/// A message of similar size that completed during an absence shows that data moved without the
/// peer. This cuts each absence to what follows the last such completion.
void drop_time_with_progress(const Requests& requests, RequestId id,
                             std::span<const RequestId> neighbours, std::vector<TimeRange>& away) {
  for (const RequestId other : neighbours) {
    if (requests.peer[other] != requests.peer[id] ||
        requests.traits[other].timing != Timing::exact ||
        requests.bytes[other] < requests.bytes[id] / 2) {
      continue;
    }
    const Time completed = requests.completed[other];
    const auto found = std::partition_point(away.begin(), away.end(),
                                            [&](TimeRange one) { return one.end <= completed; });
    if (found != away.end() && found->begin < completed) {
      found->begin = completed;
    }
  }
}

}  // namespace

std::vector<TimeRange> absences(const Process& process, TimeRange window) {
  window = clipped(window, process.recorded);
  std::vector<TimeRange> present;
  const auto add = [&](std::span<const TimeRange> ranges) {
    present.insert(present.end(), ranges.begin(), ranges.end());
  };
  add(touching(process.recording_off, window));
  for (const Thread& thread : process.threads) {
    IdRange<CallId> calls = process.calls.overlapping(thread.calls, window);
    if (calls.size() > long_search) {
      calls.first = CallId(calls.last.index() - long_search);
      window.begin = process.calls.enter[calls.first];
    }
    for (const CallId call : calls) {
      present.push_back(process.calls.range(call));
    }
    add(touching(thread.pauses, window));
  }
  unite(present);
  std::vector<TimeRange> away;
  for_each_outside(present, window, [&](TimeRange range) { away.push_back(range); });
  return away;
}

std::vector<TimeRange> ended_absences(const Process& process, TimeRange window, Duration shortest) {
  // The window is made one tick longer, to see whether the rank was still away when it ended. The
  // operation then finished without that rank.
  window.end += Duration(1);
  std::vector<TimeRange> away = absences(process, window);
  if (!away.empty() && away.back().end >= std::min(window.end, process.recorded.end)) {
    away.pop_back();
  }
  std::erase_if(away, [&](TimeRange range) { return range.length() < shortest; });
  return away;
}

CallId call_entered_at(const Process& process, Time time) {
  CallId first;
  for (const Thread& thread : process.threads) {
    const IdRange<CallId> later = process.calls.overlapping(thread.calls, {time, never});
    if (!later.empty() &&
        (!first.valid() || process.calls.enter[later.first] < process.calls.enter[first])) {
      first = later.first;
    }
  }
  return first;
}

bool explains_the_wait(std::span<const TimeRange> away, TimeRange window, std::uint64_t bytes) {
  const Duration absent = time_within(away, window);
  return !away.empty() && window.end - std::max(window.begin, away.front().begin) <= 2 * absent &&
         absent >= time_to_move(bytes, slowest_unattended_rate);
}

PartnerActivity activity_of(const Process& process, const PartnerQuestion& question) {
  const Requests& requests = process.requests;
  PartnerActivity activity{.buffered =
                               requests.traits[question.request].mode == SendMode::buffered};
  if (const CallId call = requests.completed_in[question.request]; call.valid()) {
    activity.completing_since = process.calls.enter[call];
  }
  const TimeRange window = question.in_flight;
  const Time needed_until = std::min(window.end, peer_needed_until(process, question.request));
  if (needed_until - window.begin < question.shortest) {
    return activity;
  }
  activity.away = ended_absences(process, {window.begin, needed_until}, question.shortest);
  return activity;
}

std::vector<TimeRange> find_stalls(const SplitInput& input, RequestId request, TimeRange window,
                                   Duration shortest, std::span<const RequestId> neighbours) {
  const RequestRef partner = input.dependencies.partner(request);
  if (!partner.valid() || partner.rank == input.rank || window.length() < shortest) {
    return {};
  }
  const Transport& transport = input.transport;
  const bool over_tcp = transport.over_tcp(input.rank, partner.rank);
  if (over_tcp && transport.has_tcp_progress_thread()) {
    return {};
  }
  std::optional<PartnerActivity> peer =
      input.partners.ask(partner.rank, {partner.id, window, shortest});
  if (!peer) {
    return {};
  }

  std::vector<TimeRange> away = std::move(peer->away);
  drop_time_with_progress(input.trace.ranks[input.rank].requests, request, neighbours, away);
  shortest += input.trace.clock_error_between(input.rank, partner.rank);
  std::erase_if(away, [&](TimeRange range) { return range.length() < shortest; });
  if (away.empty()) {
    return {};
  }

  const std::uint64_t bytes = input.dependencies.bytes_received(request);
  if (input.dependencies.eager_limit().is_exceeded_by(bytes) &&
      (over_tcp || (peer->buffered && transport.is_ob1()))) {
    return away;  // These are known to move only while both sides are in MPI.
  }
  return explains_the_wait(away, window, bytes) ? away : std::vector<TimeRange>();
}

}  // namespace landfall::analysis
