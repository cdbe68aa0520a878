#include "analysis/findings/network/first_contacts.hpp"

#include <algorithm>

#include "analysis/quantiles.hpp"
#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// The first use of a buffer faults its pages in, but is still faster than this, in bytes a second.
constexpr double slowest_cold_rate = 50e6;

/// Later contacts to compare with are sought among this many rows.
constexpr std::size_t most_rows_searched = 20'000;

std::optional<Duration> median(std::vector<Duration> times) {
  return times.empty() ? std::nullopt : std::optional(lower_median(std::move(times)));
}

template <class RowId>
IdRange<RowId> rows_after(RowId first, std::size_t size) {
  return {first.next(), RowId(std::min(size, first.index() + most_rows_searched))};
}

/// The part of a message's flight for which its receiver was in the call that reported it.
TimeRange awaited_flight(const Context& context, RequestRef receive) {
  const Process& process = context.trace.ranks[receive.rank];
  if (process.requests.traits[receive.id].outcome != Outcome::reported) {
    return {};
  }
  return clipped({context.dependencies(receive.rank).both_posted(receive.id),
                  process.requests.completed[receive.id]},
                 process.calls.range(process.requests.reported_in[receive.id]));
}

/// From the arrival of the last rank that `part` waited for, to its return.
TimeRange after_arrival(const Context& context, CollectiveRef part) {
  return clipped({context.dependencies(part.rank).of(part.id).entered, never},
                 range_of(context.trace, part));
}

/// Adds the first message from each peer.
void add_first_messages(const Context& context, Rank rank, std::vector<Contact>& contacts) {
  const Requests& requests = context.trace.ranks[rank].requests;
  std::vector<bool> met(context.trace.ranks.size());
  for (const RequestId id : requests.ids()) {
    if (!context.matching.partner[rank][id].valid() ||
        requests.traits[id].kind != RequestKind::receive || met[requests.peer[id].index()]) {
      continue;
    }
    met[requests.peer[id].index()] = true;
    contacts.push_back({{.call = {rank, requests.reported_in[id]},
                         .range = awaited_flight(context, {rank, id}),
                         .peer = context.dependencies(rank).of(id),
                         .request = id},
                        requests.bytes[id]});
  }
}

/// Adds the rank's first collective with others. Its peer is the lowest rank or, for that one, the
/// highest, whose call is not yet known.
void add_first_collective(const Context& context, Rank rank, std::vector<Contact>& contacts) {
  const Process& process = context.trace.ranks[rank];
  for (const CollectiveId id : process.collectives.ids()) {
    const CommunicatorId communicator = process.collectives.communicator[id];
    const std::size_t size = size_of(context.trace, communicator);
    if (size < 2) {
      continue;
    }
    const CallRef call = call_of(context.trace, {rank, id});
    const Attendance attendance = context.dependencies(rank).attendance(id);
    const PeerCall peer =
        attendance.first.call.rank != rank
            ? attendance.first
            : PeerCall{
                  .call = {std::ranges::max(context.trace.definitions.members_of(communicator))}};
    // A wait for a rank that the trace lacks would look just like a connection.
    if (attendance.members >= size && peer.call.rank.index() < context.trace.ranks.size() &&
        is_ordinary(process.collectives.shape[id]) && !process.collectives.request[id].valid() &&
        !process.is_unfinished(call.id) &&
        context.trace.region_of(call).role == CallRole::collective) {
      contacts.push_back(
          {{.call = call,
            .range = after_arrival(context, {rank, id}),
            .peer = peer,
            .collective = id},
           process.collectives.bytes_sent[id] + process.collectives.bytes_received[id]});
    }
    return;
  }
}

/// The rank's first contacts that took long enough to have been a connection, by their ends.
std::vector<Contact> long_first_contacts(const Context& context, Rank rank) {
  std::vector<Contact> contacts;
  // Where the record begins later than the run, the first contact is not in it.
  if (context.trace.loaded.begin > Time::zero() || !context.trace.ranks[rank].skipped.empty()) {
    return contacts;
  }
  add_first_messages(context, rank, contacts);
  add_first_collective(context, rank, contacts);
  std::erase_if(contacts, [&](const Contact& contact) {
    const Transport& transport = context.transport;
    const Rank peer = contact.occurrence.peer.call.rank;
    const bool shared_memory =
        transport.is_ob1() && transport.on_one_host(rank, peer) && !transport.over_tcp(rank, peer);
    return contact.occurrence.range.length() < least_time || rank == peer || shared_memory ||
           own_work_in(context, contact.occurrence) < least_time_of(contact);
  });
  std::stable_sort(contacts.begin(), contacts.end(), [](const Contact& a, const Contact& b) {
    return a.occurrence.range.end < b.occurrence.range.end;
  });
  return contacts;
}

/// What later messages between the same two ranks took, in either direction and at least half as
/// large. `receivers` are asked for the length of `awaited_flight`.
std::optional<Duration> later_time(const Context& context, Rank rank, RequestId first,
                                   Peers<RequestId, Duration>& receivers) {
  const Process& process = context.trace.ranks[rank];
  const Requests& requests = process.requests;
  const Dependencies dependencies = context.dependencies(rank);
  std::vector<Duration> times;
  for (const RequestId id : rows_after(first, requests.size())) {
    if (requests.peer[id] != requests.peer[first] || !context.matching.partner[rank][id].valid() ||
        requests.bytes[id] < requests.bytes[first] / 2) {
      continue;
    }
    // One that came with the first waited for the same connection.
    if (std::max(process.posted(id), dependencies.of(id).entered) >= requests.completed[first]) {
      const RequestRef receive = requests.traits[id].kind == RequestKind::receive
                                     ? RequestRef{rank, id}
                                     : dependencies.partner(id);
      times.push_back(receivers.ask(receive.rank, receive.id).value_or(Duration::zero()));
    }
    if (times.size() == least_for_a_majority) {
      break;
    }
  }
  // A message that nobody waited for may have taken any time.
  std::erase(times, Duration::zero());
  return median(std::move(times));
}

std::optional<Duration> later_time(const Context& context, Rank rank, CollectiveId first) {
  const Collectives& collectives = context.trace.ranks[rank].collectives;
  const Column<CallId, RegionId>& regions = context.trace.ranks[rank].calls.region;
  std::vector<Duration> times;
  for (const CollectiveId id : rows_after(first, collectives.size())) {
    if (collectives.communicator[id] == collectives.communicator[first] &&
        regions[collectives.call[id]] == regions[collectives.call[first]] &&
        collectives.bytes_sent[id] >= collectives.bytes_sent[first] / 2 &&
        times.size() < least_for_a_majority) {
      times.push_back(after_arrival(context, {rank, id}).length());
    }
  }
  return median(std::move(times));
}

}  // namespace

Duration own_work_in(const Context& context, const Occurrence& occurrence) {
  return context.split.parts_of(context.trace, occurrence.call, occurrence.range).own_work;
}

Duration least_time_of(const Contact& contact) {
  return least_time + time_to_move(contact.bytes, slowest_cold_rate);
}

Column<Rank, std::vector<Contact>> find_contacts(const Context& context) {
  return context.for_each_rank_asking<RequestId>(
      [&](Rank rank, RequestId id) {
        return awaited_flight(context, {rank, id}).length();
      },
      [&](Rank rank, Peers<RequestId, Duration>& receivers) {
        std::vector<Contact> contacts = long_first_contacts(context, rank);
        for (Contact& contact : contacts) {
          const Occurrence& first = contact.occurrence;
          contact.later = first.request.valid()
                              ? later_time(context, rank, first.request, receivers)
                              : later_time(context, rank, first.collective);
        }
        return contacts;
      });
}

}  // namespace landfall::analysis::findings
