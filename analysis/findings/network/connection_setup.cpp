// The first contact between two ranks takes far longer than later ones, because the library opens
// connections only when they are needed.
#include <optional>

#include "analysis/findings/detectors.hpp"
#include "analysis/findings/tally.hpp"
#include "analysis/quantiles.hpp"
#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"
#include "shards/sweep.hpp"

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

/// A first message or collective, as one of its ranks saw it.
struct Contact {
  Occurrence occurrence;
  std::uint64_t bytes = 0;
  std::optional<Duration> later;  ///< What later contacts like it took.
};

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

Duration own_work_in(const Context& context, const Occurrence& occurrence) {
  return context.split.parts_of(context.trace, occurrence.call, occurrence.range).own_work;
}

/// The least that a contact must take, beyond all that is explained, to count as a connection.
Duration least_time_of(const Contact& contact) {
  return least_time + time_to_move(contact.bytes, slowest_cold_rate);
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

/// For each rank of this shard. Collective.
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

/// A contact, as its peer is asked about it.
struct PeerSide {
  CallId call;  ///< If it is invalid, the peer's call is the one that entered `operation`.
  OperationKey operation;
  TimeRange range;

  friend auto operator<=>(const PeerSide&, const PeerSide&) = default;
};

/// What held the peer up in that range. How much of the range counts depends on the contacts before
/// it, so the answer serves for any part.
struct PeerDelays {
  CallId call;
  std::vector<TimeRange> claims;
  std::vector<SchedulerReading> samples;
};

PeerDelays delays_of(const Context& context, Rank rank, const PeerSide& side) {
  const Collectives& collectives = context.trace.ranks[rank].collectives;
  CallId call = side.call;
  for (CollectiveId id(0); !call.valid() && collectives.ids().contains(id); id = id.next()) {
    if (context.matching.key_of(context.matching.operation[rank][id]) == side.operation) {
      call = collectives.call[id];
    }
  }
  const std::span<const TimeRange> claims = touching(context.claims(rank), side.range);
  const std::span<const SchedulerReading> samples =
      call.valid() ? run_queue_of(context.trace, {rank, call}).samples_around(side.range)
                   : std::span<const SchedulerReading>();
  return {call, {claims.begin(), claims.end()}, {samples.begin(), samples.end()}};
}

/// The time that opening the connection cost; empty if that is not what happened.
std::optional<Duration> cost_of_connecting(const Context& context, const Contact& contact,
                                           const PeerDelays& delays) {
  const Occurrence& first = contact.occurrence;
  const Rank rank = first.call.rank;
  const Rank peer = first.peer.call.rank;
  const bool over_tcp = context.transport.over_tcp(rank, peer);
  const auto off_cpu = [&](const RunQueue& queue) {
    return over_tcp ? queue.estimate(first.range) : queue.waited_around(first.range);
  };
  const Duration time = own_work_in(context, first) - context.claimed(rank, first.range) -
                        time_within(delays.claims, first.range);
  const Duration certain =
      time - context.trace.clock_error_between(rank, peer) -
      std::max(off_cpu(run_queue_of(context.trace, first.call)), off_cpu(RunQueue(delays.samples)));
  // Cold caches make a first message a few times slower, and a connection a hundred times.
  // TCP is known to connect lazily; of another transport, only later messages can show it.
  const bool connected =
      certain >= least_time_of(contact) &&
      (contact.later ? certain >= order_of_magnitude * *contact.later : over_tcp);
  return connected ? std::optional(time - contact.later.value_or(Duration::zero())) : std::nullopt;
}

RankTallies tally_connections(const Context& context, std::span<const Contact> contacts,
                              Peers<PeerSide, PeerDelays>& peers) {
  RankTallies found(context);
  Time counted_until{};
  for (Contact contact : contacts) {
    Occurrence& first = contact.occurrence;
    CallRef& peer = first.peer.call;
    const OperationKey operation =
        peer.valid() ? OperationKey()
                     : context.matching.key_of(
                           context.matching.operation[first.call.rank][first.collective]);
    const std::optional<PeerDelays> delays =
        peers.ask(peer.rank, {peer.id, operation, first.range});
    // One Waitall may wait for many connections at once.
    first.range = clipped(first.range, {counted_until, never});
    if (!delays || first.range.length() < least_time) {
      continue;
    }
    if (const std::optional<Duration> cost = cost_of_connecting(context, contact, *delays)) {
      peer.id = delays->call;
      first.site = call_site_of(context.trace, first.call);
      first.time = *cost;
      found.add_excess_work({}, first);
      found.claim(first.range);
      counted_until = first.range.end;
    }
  }
  return found;
}

/// A sender that stands in one call while the connection opens loses that time too. It is no part
/// of the finding's seconds, but its fix saves it. Collective.
void spare_senders(const Context& context, const Column<Rank, std::vector<Contact>>& contacts,
                   Tallies& ranks) {
  shards::Sweep<std::pair<CallId, TimeRange>> news(context.exchange, context.trace);
  for (const Rank rank : context.trace.local_ranks()) {
    for (const replay::Saving& saving : ranks[rank].savings[{}]) {
      const auto contact = std::ranges::find_if(contacts[rank], [&saving](const Contact& one) {
        return one.occurrence.request.valid() && one.occurrence.range.end == saving.range.end;
      });
      if (contact != contacts[rank].end()) {
        news.send(contact->occurrence.peer.call.rank,
                  {contact->occurrence.peer.call.id, saving.range});
      }
    }
  }
  Column<Rank, std::vector<std::pair<CallId, TimeRange>>> openings(ranks.size());
  news.run([&](Rank rank, const auto& opening) { openings[rank].push_back(opening); });
  for (const Rank rank : context.trace.local_ranks()) {
    const Process& process = context.trace.ranks[rank];
    std::ranges::sort(openings[rank]);
    for (const auto& [posted_in, range] : openings[rank]) {
      const CallId call = process.calls.running_at(
          process.threads[process.thread_of(posted_in)].calls, range.middle());
      if (!call.valid() || 2 * process.calls.range(call).overlap(range) < range.length()) {
        continue;
      }
      std::vector<TimeRange> counted = ranks[rank].claims;
      unite(counted);
      for_each_outside(counted, clipped(range, process.calls.range(call)), [&](TimeRange part) {
        ranks[rank].savings[{}].push_back({.range = part, .call = call, .own_work = 1});
        ranks[rank].claim(part);
      });
    }
  }
}

Finding measure_connections(const Context& context,
                            const Column<Rank, std::vector<Contact>>& contacts,
                            const Tally& tally) {
  const Occurrence& worst = tally.worst;
  const Rank rank = worst.call.rank;
  // Only a rank's one collective contact has no request.
  const auto is_worst = [&](const Contact& contact) {
    return contact.occurrence.request == worst.request;
  };
  Finding finding = finding_of(context, tally, Kind::connection_setup);
  finding.figures = ConnectionSetup{
      .first_contacts = tally.count,
      .peers = tally.peers(),
      .rank = rank,
      .sender = worst.request.valid() ? worst.peer.call.rank : Rank(),
      .site = worst.site,
      .sending_site = worst.peer.site,
      .first = worst.range.length(),
      .later = context.from_rank(rank, [&] {
        return std::find_if(contacts[rank].begin(), contacts[rank].end(), is_worst)->later;
      })};
  return finding;
}

}  // namespace

std::vector<Finding> find_connection_setup(Context& context) {
  const Column<Rank, std::vector<Contact>> contacts = find_contacts(context);
  auto ranks = context.for_each_rank_asking<PeerSide>(
      [&](Rank rank, const PeerSide& side) { return delays_of(context, rank, side); },
      [&](Rank rank, Peers<PeerSide, PeerDelays>& peers) {
        return tally_connections(context, contacts[rank], peers);
      });
  spare_senders(context, contacts, ranks);
  return report_causes(context, std::move(ranks), [&](const Context&, const Tally& tally) {
    return measure_connections(context, contacts, tally);
  });
}

}  // namespace landfall::analysis::findings
