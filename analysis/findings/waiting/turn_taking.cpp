// serialisation: a rank's message is ready, but the rank that it waits for is itself waiting for a
// third. If that one is blocked in a send, the sends form a chain. If it is in a receive, and
// answers each request straight after taking it, it serves in a fixed order.
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/waiting/wait_occurrence.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// A request and its answer lie no more than this many requests or calls apart.
constexpr std::size_t most_apart = 4;

/// Asks the rank that was late for how long it waited for others meanwhile.
struct HeldUp {
  Rank asker;
  CallId late_call;
  TimeRange range;
  // Valid where the asker waited for an answer. Both are requests of the late rank.
  RequestId request;
  RequestId answer;

  friend auto operator<=>(const HeldUp&, const HeldUp&) = default;
};

struct WaitsForOthers {
  Duration in_sends{};
  Duration in_receives{};
  CallSite longest_in;
};

/// Whether the answer is the first thing that the rank did for anyone after it took the request.
bool answers_at_once(const Trace& trace, Rank rank, const HeldUp& asked) {
  const Requests& requests = trace.ranks[rank].requests;
  const CallId taken = requests.reported_in[asked.request];
  if (!taken.valid() || taken >= asked.late_call ||
      asked.late_call.index() - taken.index() > most_apart) {
    return false;
  }
  for (const CallId call : IdRange<CallId>{taken.next(), asked.late_call}) {
    const CallRole role = trace.region_of({rank, call}).role;
    if (can_block(role) || role == CallRole::post_send) {
      return false;
    }
  }
  return true;
}

WaitsForOthers waits_for_others(const Context& context, Rank rank, const HeldUp& asked) {
  WaitsForOthers found;
  if (asked.answer.valid() && !answers_at_once(context.trace, rank, asked)) {
    return found;
  }
  const WaitsOfRank waits = context.waits_of(rank);
  const IdRange<WaitId> ids = waits.ended_by(asked.late_call, asked.range.end);
  Duration longest{};
  for (WaitId id = ids.last; id != ids.first && ids.last.index() - id.index() < long_search &&
                             waits.range(id.previous()).end > asked.range.begin;) {
    id = id.previous();
    const WaitState& state = waits.state(id);
    if (waits[id].peer == asked.asker || !state.request().valid() ||
        state.reason == Reason::stalled) {
      continue;
    }
    const Duration time = waits.range(id).overlap(asked.range);
    (state.reason == Reason::late_receiver ? found.in_sends : found.in_receives) += time;
    if (time > longest) {
      longest = time;
      found.longest_in = call_site_of(context.trace, {rank, state.call});
    }
  }
  return found;
}

/// The last send to the peer of `receive`, near it and before `time`. Invalid if there is none.
RequestId request_before(const Process& process, RequestId receive, Time time) {
  const Requests& requests = process.requests;
  const std::size_t at = receive.index();
  RequestId found;
  for (const RequestId id :
       IdRange<RequestId>{RequestId(at - std::min(at, most_apart)),
                          RequestId(std::min(at + most_apart, requests.size()))}) {
    if (requests.traits[id].kind == RequestKind::send &&
        requests.peer[id] == requests.peer[receive] && process.posted(id) <= time) {
      found = id;
    }
  }
  return found;
}

/// Whether `server` computes less than half as long as `client`, and so is not just another worker.
bool serves(const Context& context, Rank server, Rank client) {
  return 2 * context.efficiency.ranks[server].computing <
         context.efficiency.ranks[client].computing;
}

/// Empty unless the wait is in a send, or for the answer of a server.
std::optional<HeldUp> question_on(const Context& context, const Occurrence& wait, Reason reason) {
  const Rank rank = wait.call.rank;
  HeldUp question{rank, wait.peer.call.id, wait.range};
  if (reason == Reason::late_receiver) {
    return question;
  }
  const RequestId request =
      serves(context, wait.peer.call.rank, rank)
          ? request_before(context.trace.ranks[rank], wait.request, wait.range.begin)
          : RequestId();
  if (!request.valid()) {
    return std::nullopt;
  }
  question.request = context.dependencies(rank).partner(request).id;
  question.answer = context.dependencies(rank).partner(wait.request).id;
  return question.request.valid() ? std::optional(question) : std::nullopt;
}

enum class TurnTaking : std::uint8_t { by_sends, by_server };
constexpr CauseKey chain_of_sends = cause_key(TurnTaking::by_sends);
constexpr CauseKey fixed_order = cause_key(TurnTaking::by_server);

using Turns = Peers<HeldUp, WaitsForOthers>;

RankTallies tally_turns(const Context& context, Rank rank, Turns& peers) {
  const WaitsOfRank waits = context.waits_of(rank);
  RankTallies found(context);
  for (const WaitId id : waits.ids()) {
    const WaitState& state = waits.state(id);
    if (state.reason > Reason::late_receiver || !state.request().valid() ||
        waits.range(id).length() < longest_latency) {
      continue;
    }
    Occurrence wait = occurrence_of(context, rank, id, {});
    const std::optional<HeldUp> question = question_on(context, wait, state.reason);
    const WaitsForOthers held =
        (question ? peers.ask(waits[id].peer, *question) : std::nullopt).value_or(WaitsForOthers());
    if (state.reason == Reason::late_receiver && held.in_sends >= longest_latency) {
      wait.time = held.in_sends;
      found.add(chain_of_sends, wait);
    }
    if (held.in_receives >= longest_latency && serves(context, waits[id].peer, rank)) {
      wait.time = held.in_receives;
      wait.peer.site = held.longest_in;
      found.add(fixed_order, wait);
      found.savings[fixed_order].push_back(without_wait(wait));
    }
  }
  return found;
}

Finding measure_chain(const Context& context, const Tally& tally) {
  const Occurrence& worst = tally.worst;
  Finding finding = finding_of(context, tally, Kind::serialisation);
  finding.culprits = tally.peers();
  finding.figures = context.from_rank(worst.call.rank, [&] {
    const Requests& requests = context.trace.ranks[worst.call.rank].requests;
    return SendChain{tally.count, worst.call.rank, worst.peer.call.rank,
                     requests.bytes[worst.request],
                     requests.traits[worst.request].mode == SendMode::synchronous};
  });
  return finding;
}

/// Empty unless sends that never wait would help even if the work were even. Collective.
std::optional<Finding> report_chain(const Context& context, const Tallies& ranks,
                                    const Tally& tally) {
  const Duration least = context.threshold(least_share_gained);
  if (tally.most_on_one_rank() < least ||
      context.gain_of({{.balanced = true, .buffered_sends = true}}) -
              context.gain_of({{.balanced = true}}) <
          least) {
    return std::nullopt;
  }
  Finding finding = report_cause(context, ranks, tally, measure_chain);
  finding.fix = replay::Fix{{.buffered_sends = true}};
  return finding;
}

Finding measure_order(const Context& context, const Tally& tally) {
  Finding finding = finding_of(context, tally, Kind::serialisation);
  finding.figures = FixedOrder{tally.worst.peer.call.rank, tally.worst.peer.site, tally.count};
  return finding;
}

/// A replay keeps the order of service, and so cannot give this gain. It is taken to be how long
/// ready requests waited, divided among the clients. Collective.
std::optional<Finding> report_order(const Context& context, Tallies& ranks, const Tally& tally) {
  const Rank server = tally.worst.peer.call.rank;
  const Role* clients = role_played(context.analysis.roles, tally.worst.call.rank);
  const std::size_t count =
      std::max(tally.by_rank.size(), clients != nullptr ? clients->ranks.size() : 0);
  const Duration gain = std::min(tally.time / static_cast<std::int64_t>(count),
                                 context.efficiency.ranks[server].in_mpi);
  if (gain < context.threshold(least_share_gained)) {
    return std::nullopt;
  }
  for (const Rank rank : tally.main_peers()) {
    for (const WaitId id : context.delays.waits[rank].ids()) {
      ranks[rank].savings[fixed_order].push_back(
          without_wait(occurrence_of(context, rank, id, {})));
    }
  }
  Finding finding = report_cause(context, ranks, tally, measure_order);
  finding.gain = gain;
  return finding;
}

}  // namespace

std::vector<Finding> find_turn_taking(Context& context) {
  if (context.delays.all_waiting < context.threshold(least_share_gained)) {
    return {};
  }
  Tallies ranks = context.for_each_rank_asking<HeldUp>(
      [&](Rank rank, const HeldUp& asked) { return waits_for_others(context, rank, asked); },
      [&](Rank rank, Turns& peers) { return tally_turns(context, rank, peers); });
  std::vector<Finding> findings;
  for (const Tally& tally : add_up(context, ranks)) {
    if (std::optional<Finding> finding = tally.causes.contains(chain_of_sends)
                                             ? report_chain(context, ranks, tally)
                                             : report_order(context, ranks, tally)) {
      findings.push_back(std::move(*finding));
    }
  }
  return findings;
}

}  // namespace landfall::analysis::findings
