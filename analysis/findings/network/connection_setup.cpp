// connection_setup: the first contact between two ranks takes far longer than later ones, because
// the library opens connections only when they are needed.
//
// It must take ten times as long as later contacts of its kind and size, and 1 ms more than cold
// pages or a wait for a CPU explain. Open MPI's shared memory has no connections, and never counts.
#include <optional>

#include "analysis/findings/detectors.hpp"
#include "analysis/findings/network/first_contacts.hpp"
#include "analysis/findings/tally.hpp"
#include "analysis/ranges.hpp"
#include "shards/sweep.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// A contact, as its peer is asked about it.
struct PeerSide {
  CallId call;  ///< If it is invalid, the peer's call is the one that entered `operation`.
  OperationKey operation;
  TimeRange range;

  friend auto operator<=>(const PeerSide&, const PeerSide&) = default;
};

/// What held the peer up in that range. The asker may yet shorten the range, so the answer has the
/// claims and readings themselves, and not their sums.
struct PeerDelays {
  CallId call;
  std::vector<TimeRange> claims;
  std::vector<SchedulerReading> readings;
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
  const std::span<const SchedulerReading> readings =
      call.valid() ? run_queue_of(context.trace, {rank, call}).readings_around(side.range)
                   : std::span<const SchedulerReading>();
  return {call, {claims.begin(), claims.end()}, {readings.begin(), readings.end()}};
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
  const Duration certain = time - context.trace.clock_error_between(rank, peer) -
                           std::max(off_cpu(run_queue_of(context.trace, first.call)),
                                    off_cpu(RunQueue(delays.readings)));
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
void add_savings_of_senders(const Context& context,
                            const Column<Rank, std::vector<Contact>>& contacts, Tallies& ranks) {
  shards::Sweep<std::pair<CallId, TimeRange>> sweep(context.exchange, context.trace);
  for (const Rank rank : context.trace.local_ranks()) {
    for (const replay::Saving& saving : ranks[rank].savings[{}]) {
      const auto contact = std::ranges::find_if(contacts[rank], [&saving](const Contact& one) {
        return one.occurrence.request.valid() && one.occurrence.range.end == saving.range.end;
      });
      if (contact != contacts[rank].end()) {
        sweep.send(contact->occurrence.peer.call.rank,
                   {contact->occurrence.peer.call.id, saving.range});
      }
    }
  }
  Column<Rank, std::vector<std::pair<CallId, TimeRange>>> openings(ranks.size());
  sweep.run([&](Rank rank, const auto& opening) { openings[rank].push_back(opening); });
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
  add_savings_of_senders(context, contacts, ranks);
  return report_causes(context, std::move(ranks), [&](const Context&, const Tally& tally) {
    return measure_connections(context, contacts, tally);
  });
}

}  // namespace landfall::analysis::findings
