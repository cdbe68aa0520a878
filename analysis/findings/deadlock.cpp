// Ranks that wait for each other, or for a rank that has finished, when the record ends. Ranks that
// wait for one that may still act are not deadlocked: they are reported as waiting for a late peer.
#include <set>

#include "analysis/findings/blocked_report.hpp"
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/phrases.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// The sentence names this many steps of a cycle; the evidence has them all.
constexpr std::size_t most_steps_named = 6;

/// From one deadlocked rank, each time to a rank that it waits for and that will never act.
struct Chain {
  std::vector<Rank> ranks;  ///< Only those of the cycle, if it ends in one.
  bool is_cycle = false;
};

Chain follow_waits(const Context& context, const WaitGraph& graph, Rank rank) {
  const auto is_stuck = [&](Rank other) {
    return other.index() < graph.fate.size() && graph.fate[other] >= Fate::deadlocked;
  };
  Chain chain;
  std::set<Rank> seen;
  while (rank.valid() && seen.insert(rank).second) {
    chain.ranks.push_back(rank);
    if (graph.fate[rank] != Fate::deadlocked) {
      return chain;
    }
    const Need& need = graph.blocked[rank].front().needs.front();
    const auto first_stuck = [&](std::span<const Rank> ranks) {
      const auto found = std::find_if(ranks.begin(), ranks.end(),
                                      [&](Rank other) { return other != rank && is_stuck(other); });
      return found == ranks.end() ? Rank() : *found;
    };
    if (need.peer.valid()) {
      rank = need.peer;
    } else if (need.what == Need::What::collective) {
      rank = first_stuck(absent_from(context, need.instance));
    } else {
      rank = first_stuck(senders_on(context.trace, need.communicator, rank));
    }
  }
  if (rank.valid()) {
    chain.ranks.erase(chain.ranks.begin(), std::find(chain.ranks.begin(), chain.ranks.end(), rank));
    chain.is_cycle = true;
  }
  return chain;
}

std::string cycle_words(std::span<const Rank> cycle) {
  if (cycle.size() == 1) {
    return fmt::format(" {} waits for itself.", capitalised(format_rank(cycle.front())));
  }
  std::string steps;
  for (const Rank rank : cycle.first(std::min(cycle.size(), most_steps_named))) {
    steps += fmt::format("{} -> ", rank.index());
  }
  return fmt::format(" The cycle of {}, each waiting for the next: {}{}{}.",
                     format_count(cycle.size(), "rank"), steps,
                     cycle.size() > most_steps_named ? "... -> " : "", cycle.front().index());
}

/// Points out a message that would have done, but for its tag or communicator.
std::string near_miss(const Context& context, const BlockedCall& blocked) {
  const Need& need = blocked.needs.front();
  if (need.what != Need::What::message || need.peer.index() >= context.trace.ranks.size()) {
    return {};
  }
  const Requests& sent = context.trace.ranks[need.peer].requests;
  for (const RequestId id : sent.ids()) {
    if (sent.traits[id].kind == RequestKind::send && sent.peer[id] == blocked.call.rank &&
        sent.traits[id].outcome != Outcome::cancelled &&
        !context.matching.partner[need.peer][id].valid()) {
      return fmt::format(" {} did send to {} in {}, but with {} on {}.",
                         capitalised(format_rank(need.peer)), format_rank(blocked.call.rank),
                         describe(context.trace, CallRef{need.peer, sent.posted_in[id]}),
                         tag_words(sent.tag[id]),
                         context.trace.definitions.communicator_label(sent.communicator[id]));
    }
  }
  return {};
}

std::string advice_for(const WaitGraph& graph, const Chain& chain) {
  bool collective = false;
  bool only_sends = true;
  for (const Rank rank : chain.ranks) {
    for (const BlockedCall& blocked : graph.blocked[rank]) {
      collective = collective || blocked.needs.front().what == Need::What::collective;
      only_sends = only_sends && blocked.needs.front().what == Need::What::receive;
    }
  }
  if (collective) {
    return "Every rank of a communicator must call the same collectives in the same order. Look "
           "for a branch or a loop count that differs between these ranks.";
  }
  if (!chain.is_cycle) {
    return "Check that each send has a receive with the same peer, tag and communicator, and that "
           "both sides count the same number of messages.";
  }
  return fmt::format(
      "{} Use MPI_Sendrecv, or post the receives with MPI_Irecv before sending and wait "
      "afterwards.",
      only_sends ? "A send may block until its receive is posted, even if smaller ones do not."
                 : "Each rank waits before it does what the next one needs.");
}

Finding explain_deadlock(const Context& context, const WaitGraph& graph,
                         std::span<const BlockedCall* const> calls) {
  Finding finding = describe_blocked(context, Kind::deadlock, calls);
  TimeRange stuck;
  for (const BlockedCall* blocked : calls) {
    const TimeRange range = context.trace.ranks[blocked->call.rank].calls.range(blocked->call.id);
    stuck = {std::max(stuck.begin, range.begin), std::max(stuck.end, range.end)};
  }
  finding.worst.end = stuck.end;
  finding.title = "Deadlock";
  finding.summary =
      fmt::format("{} can never go on{}.{}", format_count(finding.ranks.size(), "rank"),
                  stuck.length() < least_time
                      ? ""
                      : ", and had been stuck for at least " + format_duration(stuck.length()),
                  finding.summary);
  finding.evidence = {{"stuck_at_least_s", stuck.length()}};

  std::vector<Rank> finalizing;
  for (const Rank rank : graph.fate.ids()) {
    if (graph.fate[rank] == Fate::finalizing) {
      finalizing.push_back(rank);
    }
  }
  if (!finalizing.empty()) {
    finding.summary +=
        fmt::format(" {} already called MPI_Finalize.", capitalised(format_ranks(finalizing)));
    finding.evidence.push_back({"finalized_ranks", finalizing});
  }
  const Chain chain = follow_waits(context, graph, finding.ranks.front());
  if (chain.is_cycle) {
    finding.summary += cycle_words(chain.ranks);
    finding.evidence.push_back({"cycle", chain.ranks});
  }
  for (const Rank rank :
       std::span(chain.ranks).first(std::min(chain.ranks.size(), most_steps_named))) {
    const std::string hint =
        graph.blocked[rank].empty() ? "" : near_miss(context, graph.blocked[rank].front());
    if (!hint.empty()) {
      finding.summary += hint;
      break;
    }
  }
  finding.advice = advice_for(graph, chain);
  return finding;
}

}  // namespace

std::vector<Finding> find_deadlock(Context& context) {
  // Calls that a selection cuts short are unfinished too, but they did return.
  if (context.trace.run.ending != RunEnding::incomplete ||
      context.trace.loaded.end < context.trace.duration) {
    return {};
  }
  const WaitGraph graph = build_wait_graph(context);
  std::vector<const BlockedCall*> deadlocked;
  std::vector<const BlockedCall*> waiting;
  for (const Rank rank : graph.fate.ids()) {
    for (const BlockedCall& blocked : graph.blocked[rank]) {
      (graph.fate[rank] == Fate::deadlocked ? deadlocked : waiting).push_back(&blocked);
    }
  }
  std::vector<Finding> findings;
  if (!deadlocked.empty()) {
    findings.push_back(explain_deadlock(context, graph, deadlocked));
  }
  if (std::optional<Finding> finding = explain_last_waits(context, graph, waiting)) {
    findings.push_back(std::move(*finding));
  }
  for (const std::vector<const BlockedCall*>* calls : {&deadlocked, &waiting}) {
    for (const BlockedCall* blocked : *calls) {
      const CallRef call = blocked->call;
      context.claim(call.rank, {context.trace.ranks[call.rank].calls.range(call.id)});
    }
  }
  return findings;
}

}  // namespace landfall::analysis::findings
