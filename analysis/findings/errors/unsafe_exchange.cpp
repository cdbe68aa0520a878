// unsafe_exchange: the run would have hung had the library not buffered its sends, or it ended with
// requests that were never completed or messages that were never received.
//
// The run is replayed with no send buffered, and the first cycle is reported. A cycle that other
// timing might have avoided does not count: see Hang::has_a_way_out.
#include <atomic>

#include "analysis/findings/detectors.hpp"
#include "analysis/findings/tally.hpp"
#include "analysis/findings/unreceived.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// The earliest time at which any thread has made more than `calls` calls, or `never`. Collective.
Time end_of_first_calls(const Context& context, std::size_t calls) {
  Time end = never;
  for (const Rank rank : context.trace.local_ranks()) {
    const Process& process = context.trace.ranks[rank];
    for (const Thread& thread : process.threads) {
      if (thread.calls.size() > calls) {
        end = std::min(end, process.calls.enter[CallId(thread.calls.first.index() + calls)]);
      }
    }
  }
  return context.exchange.least(end);
}

/// Where a rank would hang.
struct Hang {
  UnsafeExchange::Member member;
  Occurrence call;
  Rank peer;               ///< Invalid in a collective.
  OperationKey operation;  ///< The collective, if `peer` is invalid.
  /// With other timing the rank might have gone on: by a wildcard, a poll or another thread.
  bool has_a_way_out = false;
};

Hang hang_at(const Context& context, Rank rank, const replay::Need& need) {
  const Process& process = context.trace.ranks[rank];
  const CallRef call{rank, need.call};
  const TimeRange range = process.calls.range(call.id);
  const CallRole role = context.trace.region_of(call).role;
  Hang hang{.member = {rank, call_site_of(context.trace, call)},
            .call = {call, call_site_of(context.trace, call), range,
                     std::max(range.length(), Duration(1))},
            .peer = need.peer,
            .has_a_way_out = !can_block(role) || role == CallRole::wait_any || is_one_sided(role) ||
                             process.has_several_threads_in_mpi()};
  if (need.source == replay::Need::Source::join) {
    hang.operation = context.matching.key_of(OperationId(need.index));
  }
  const Requests& requests = process.requests;
  for (RequestId id(0); requests.ids().contains(id) && process.posted(id) <= range.end;
       id = id.next()) {
    const RequestTraits traits = requests.traits[id];
    if (requests.reported_in[id] != call.id || requests.peer[id] != need.peer) {
      continue;
    }
    if (need.kind == replay::Need::Kind::data) {
      hang.has_a_way_out = hang.has_a_way_out || traits.any_source;
    } else if (traits.kind == RequestKind::send && traits.mode == SendMode::standard) {
      hang.member.sends = requests.bytes[id];
      hang.call.request = id;
    }
  }
  return hang;
}

/// A rank that hangs too, and without which this one cannot go on. Invalid if there is none.
Rank next_in_cycle(const Trace& trace, const std::map<Rank, Hang>& hangs, const Hang& hang) {
  if (hang.peer.valid()) {
    return hangs.contains(hang.peer) ? hang.peer : Rank();
  }
  const GroupId group = trace.definitions.communicators[hang.operation.communicator].group;
  for (const Rank member : group.valid() ? trace.definitions.groups[group] : std::vector<Rank>()) {
    const auto other = hangs.find(member);
    if (other != hangs.end() &&
        (other->second.peer.valid() || other->second.operation != hang.operation)) {
      return member;
    }
  }
  return {};
}

/// Empty if the chain from the lowest rank that hangs in a send is no certain cycle.
std::vector<const Hang*> cycle_among(const Trace& trace, const std::map<Rank, Hang>& hangs) {
  const auto sends = [](const Hang* hang) { return hang->member.sends.has_value(); };
  const auto first =
      std::ranges::find_if(hangs, [&](const auto& entry) { return sends(&entry.second); });
  std::vector<const Hang*> chain;
  std::map<Rank, std::ptrdiff_t> places;
  Rank rank = first == hangs.end() ? Rank() : first->first;
  while (rank.valid() && places.try_emplace(rank, std::ssize(chain)).second) {
    rank = next_in_cycle(trace, hangs, *chain.emplace_back(&hangs.at(rank)));
  }
  chain.erase(chain.begin(), rank.valid() ? chain.begin() + places[rank] : chain.end());
  if (std::ranges::any_of(chain, &Hang::has_a_way_out) || std::ranges::none_of(chain, sends)) {
    chain.clear();
  }
  return chain;
}

/// Whether any send before `until` had returned by the time that its receive was posted. If none
/// had, this very run shows that no buffering is needed. Collective.
bool has_buffered_sends(const Context& context, Time until) {
  std::atomic<bool> has_any = false;
  for_each_rank(context.trace, context.progress, looking_for_findings, [&](Rank rank) {
    const Process& process = context.trace.ranks[rank];
    const Dependencies dependencies = context.dependencies(rank);
    for (const RequestId id : process.requests.ids()) {
      if (has_any.load(std::memory_order_relaxed) || process.posted(id) > until) {
        break;
      }
      if (const RequestTraits traits = process.requests.traits[id];
          traits.kind != RequestKind::receive && traits.outcome == Outcome::reported &&
          process.requests.reported_in[id].valid()) {
        const PeerCall receive = dependencies.entry_of(id);
        if (receive.valid() &&
            receive.entered >= process.calls.leave[process.requests.reported_in[id]]) {
          has_any = true;
        }
      }
    }
  });
  return context.exchange.any(has_any);
}

/// Collective.
std::optional<Finding> find_cycle_before(const Context& context, Time until) {
  if (!has_buffered_sends(context, until)) {
    return std::nullopt;
  }
  const replay::Graph graph = replay::build_graph(context.trace, context.analysis, context.progress,
                                                  context.exchange, replay::Unbuffered{until});
  std::map<Rank, Hang> hangs;
  for (const auto& [rank, need] : replay::needs_never_met(context.trace, graph, context.exchange)) {
    hangs.emplace(rank, hang_at(context, rank, need));
  }
  hangs =
      context.exchange.reduce(std::move(hangs), [](auto& all, auto&& more) { all.merge(more); });
  UnsafeExchange figures;
  Tally sends;
  std::vector<CallRef> calls;
  for (const Hang* hang : cycle_among(context.trace, hangs)) {
    figures.cycle.push_back(hang->member);
    if (hang->member.sends) {
      sends.add(hang->call);
    }
    if (calls.size() < most_highlights) {
      calls.push_back(hang->call.call);
    }
  }
  if (figures.cycle.empty()) {
    return std::nullopt;
  }
  Finding finding = finding_of(context, sends, Kind::unsafe_exchange);
  finding.culprits = finding.ranks;
  finding.worst.calls = calls;
  finding.figures = std::move(figures);
  return finding;
}

/// An unsafe exchange shows in its first repetition, so the start of a long run is enough. The
/// graph of that start is still large, so the very first calls are tried alone before it.
/// Collective.
std::optional<Finding> find_cycle_of_sends(const Context& context) {
  constexpr std::size_t short_try = longest_scan / 100;
  if (end_of_first_calls(context, order_of_magnitude * short_try) != never) {
    if (auto finding = find_cycle_before(context, end_of_first_calls(context, short_try))) {
      return finding;
    }
  }
  return find_cycle_before(context, end_of_first_calls(context, longest_scan));
}

enum class LeftOpen : std::uint8_t { request, message };

RankTallies tally_loose_ends(const Context& context, Rank rank) {
  const Trace& trace = context.trace;
  const Process& process = trace.ranks[rank];
  RankTallies found(context);
  for (const RequestId id :
       trace.coverage(rank).is_whole() ? process.requests.ids() : IdRange<RequestId>()) {
    const bool is_unreceived = is_never_received(context, {rank, id});
    if (is_unreceived || process.requests.traits[id].outcome == Outcome::pending) {
      const CallRef call{rank, process.requests.posted_in[id]};
      const TimeRange range = process.calls.range(call.id);
      found.add(cause_key(is_unreceived ? LeftOpen::message : LeftOpen::request),
                {.call = call,
                 .site = call_site_of(trace, call),
                 .range = range,
                 .time = std::max(range.length(), Duration(1)),
                 .request = id});
    }
  }
  return found;
}

Finding measure_loose_ends(const Context& context, const Tally& tally) {
  const Occurrence& example = tally.worst;
  Finding finding = finding_of(context, tally, Kind::unsafe_exchange);
  finding.culprits = finding.ranks;
  finding.figures = context.from_rank(example.call.rank, [&] {
    const Requests& requests = context.trace.ranks[example.call.rank].requests;
    return OpenAtFinalize{tally.cause<LeftOpen>() == LeftOpen::message, tally.count,
                          requests.peer[example.request], requests.tag[example.request]};
  });
  return finding;
}

}  // namespace

std::vector<Finding> find_unsafe_exchanges(Context& context) {
  std::vector<Finding> findings;
  if (context.trace.run.ending == RunEnding::incomplete) {
    return findings;
  }
  if (std::optional<Finding> finding = find_cycle_of_sends(context)) {
    findings.push_back(std::move(*finding));
  }
  if (context.trace.run.ending == RunEnding::finalized) {
    Tallies tallies =
        tally_ranks(context, [&](Rank rank) { return tally_loose_ends(context, rank); });
    for (const Tally& tally : add_up(context, tallies)) {
      findings.push_back(measure_loose_ends(context, tally));
    }
  }
  return findings;
}

}  // namespace landfall::analysis::findings
