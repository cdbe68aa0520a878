// The words for deadlocks, and for other waits that are unfinished when the record ends.
#include "model/function_names.hpp"
#include "report/findings/kinds.hpp"
#include "report/text/open_calls.hpp"

namespace landfall::report {

using namespace model;
using namespace analysis;
using namespace analysis::findings;

namespace {

/// The sentences name this many groups of ranks, and steps of a cycle; the evidence has them all.
constexpr std::size_t most_groups_named = 4;
constexpr std::size_t most_steps_named = 6;

std::string describe_absent(const Trace& trace, std::span<const Rank> peers) {
  std::vector<Rank> absent;
  std::vector<Rank> unseen;
  for (const Rank peer : peers) {
    const bool seen = peer.index() < trace.ranks.size() && trace.coverage(peer).lasts;
    (seen ? absent : unseen).push_back(peer);
  }
  std::string words;
  if (!absent.empty()) {
    words = fmt::format(", which {} never reached", format_ranks(absent));
  }
  if (!unseen.empty()) {
    words += fmt::format("; the trace does not show whether {} came", format_ranks(unseen));
  }
  return words;
}

bool has_roots(const Trace& trace, CommunicatorId id) {
  return trace.definitions.communicators[id].kind == ContextKind::communicator;
}

std::string sentence_on(const Trace& trace, const BlockedGroup& group) {
  const std::string communicator = trace.definitions.communicator_label(group.communicator);
  std::string what;
  if (group.mismatched) {
    what = fmt::format(" on {}, where other ranks called another collective{}", communicator,
                       has_roots(trace, group.communicator) ? " or gave another root" : "");
  } else if (group.awaited == Awaited::collective) {
    what = " on " + communicator + describe_absent(trace, group.peers);
  } else if (group.awaited > Awaited::collective) {
    // In the order of Awaited, from `post`.
    constexpr std::array deeds{"call MPI_Win_post", "call MPI_Win_complete", "release its lock",
                               "enter MPI"};
    what = fmt::format(" on {}, waiting for {} to {}", communicator, format_ranks(group.peers),
                       deeds.at(static_cast<std::size_t>(group.awaited) -
                                static_cast<std::size_t>(Awaited::post)));
  } else {
    what = fmt::format(", waiting for {} to {} ({}, {})",
                       group.peers.empty() ? "any rank" : format_ranks(group.peers),
                       group.awaited == Awaited::message ? "send" : "receive",
                       format_tag(group.tag), communicator);
  }
  return fmt::format("{} {} in {}{}.", capitalised(format_ranks(group.ranks)),
                     group.ranks.size() == 1 ? "is" : "are", describe(trace, group.site), what);
}

/// Each sentence follows a space.
std::string sentences_on(const Trace& trace, std::span<const BlockedGroup> groups) {
  std::string text;
  for (const BlockedGroup& group : groups.first(std::min(groups.size(), most_groups_named))) {
    text += " " + sentence_on(trace, group);
  }
  if (groups.size() > most_groups_named) {
    text += fmt::format(" The evidence lists {} more.",
                        format_count(groups.size() - most_groups_named, "group"));
  }
  return text;
}

FactTable table_of(const Trace& trace, std::span<const BlockedGroup> groups) {
  FactTable table{.name = "stuck"};
  const TellingFrames frames(trace.definitions);
  for (const BlockedGroup& group : groups) {
    const SiteId site = trace.definitions.caller(group.site.path);
    table.rows.push_back(
        {{"ranks", group.ranks},
         {"call", function_of(trace, group.site)},
         {"site", site.valid() ? trace.definitions.sites[site].label() : ""},
         {"path", place_name(frames, group.site.path)},
         {"peers", group.peers},
         {"tag", group.awaited >= Awaited::collective ? "" : format_tag(group.tag)},
         {"communicator", trace.definitions.communicator_label(group.communicator)},
         {"at_least_s", group.at_least}});
  }
  return table;
}

std::string describe_cycle(std::span<const Rank> cycle) {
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

std::string advice_for(Deadlock::Pattern pattern) {
  using Pattern = Deadlock::Pattern;
  if (pattern == Pattern::through_a_lock) {
    return "Release the lock before any call that waits for other ranks, and let all ranks take "
           "their locks in the same order.";
  }
  if (pattern == Pattern::through_an_epoch) {
    return "Each target in the group of an MPI_Win_start must call MPI_Win_post with that origin "
           "in its group, and the reverse. Where a rank does both, post before starting.";
  }
  if (pattern == Pattern::through_a_collective) {
    return "Every rank of a communicator, window or file must call the same collectives in the "
           "same order. Look for a branch or a loop count that differs between these ranks.";
  }
  if (pattern == Pattern::dead_end) {
    return "Check that each send has a receive with the same peer, tag and communicator, and that "
           "both sides count the same number of messages.";
  }
  return fmt::format(
      "{} Use MPI_Sendrecv, or post the receives with MPI_Irecv before sending and wait "
      "afterwards.",
      pattern == Pattern::cycle_of_sends
          ? "A send may block until its receive is posted, even if smaller ones do not."
          : "Each rank waits before it does what the next one needs.");
}

/// It ends in a space.
std::string describe_departure(const Trace& trace, const Deadlock::Departure& departure) {
  return fmt::format("{} left the usual order of calls{}: after {} {} called {} instead of {}. ",
                     capitalised(format_ranks(departure.ranks)),
                     departure.step ? fmt::format(" in step {}", *departure.step) : "",
                     describe(trace, departure.after), departure.ranks.size() == 1 ? "it" : "they",
                     describe(trace, departure.instead), describe(trace, departure.usual));
}

std::string last_seen(const Trace& trace, const UnfinishedWait& wait) {
  if (!wait.last_call) {
    return fmt::format("The trace does not show what {} was doing.", format_rank(wait.late_rank));
  }
  const auto& code = wait.last_call->since_then;
  return fmt::format("{} was last seen {} {}.{}", capitalised(format_rank(wait.late_rank)),
                     wait.last_call->returned ? "outside MPI, after" : "in",
                     describe(trace, wait.last_call->site),
                     code ? " It is " + whereabouts_text(trace.definitions, *code) + '.' : "");
}

}  // namespace

FindingText phrase(const Trace& trace, const Finding& finding, const Deadlock& deadlock) {
  // Under a millisecond, the time only shows how long the kill took.
  const bool long_stuck = deadlock.stuck_at_least >= std::chrono::milliseconds(1);
  FindingText text{.title = "Deadlock",
                   .advice = advice_for(deadlock.pattern),
                   .evidence = {{"stuck_at_least_s", deadlock.stuck_at_least}},
                   .tables = {table_of(trace, deadlock.groups)}};
  text.summary = fmt::format(
      "{} can never go on{}.{}", format_count(finding.ranks.size(), "rank"),
      long_stuck ? ", and had been stuck for at least " + format_duration(deadlock.stuck_at_least)
                 : "",
      sentences_on(trace, deadlock.groups));
  text.on_gain = "no figure, since this run never ends";
  if (const auto& departure = deadlock.departure) {
    text.summary.insert(0, describe_departure(trace, *departure));
    text.evidence.push_back({"departed_ranks", departure->ranks});
    if (departure->step) {
      text.evidence.push_back({"departed_in_step", *departure->step});
    }
  }
  // If a send just missed its receive, as with a wrong tag, its rank was right to finalize and is
  // not blamed for that.
  if (deadlock.finalized_early.valid() && !deadlock.near_miss) {
    text.advice = fmt::format(
        "{} went to MPI_Finalize while others still needed it. Look for a return, a break or an "
        "error path that not all ranks take; to end the job from one rank, call MPI_Abort. {}",
        capitalised(format_rank(deadlock.finalized_early)), text.advice);
  }
  if (!deadlock.finalized_ranks.empty()) {
    text.summary += fmt::format(" {} already called MPI_Finalize.",
                                capitalised(format_ranks(deadlock.finalized_ranks)));
    text.evidence.push_back({"finalized_ranks", deadlock.finalized_ranks});
  }
  if (!deadlock.cycle.empty()) {
    text.summary += describe_cycle(deadlock.cycle);
    text.evidence.push_back({"cycle", deadlock.cycle});
  }
  if (std::ranges::any_of(finding.ranks, [&](Rank rank) {
        return trace.ranks[rank].other_threads == OtherThreads::unknown;
      })) {
    text.summary +=
        " This holds unless a thread that had not yet called MPI does so, which this trace cannot "
        "rule out.";
    text.on_gain = "no figure, since the record ends in this wait";
  }
  if (const auto& send = deadlock.near_miss) {
    text.summary += fmt::format(" {} did send to {} in {}, but with {} on {}.",
                                capitalised(format_rank(send->sender)), format_rank(send->receiver),
                                describe(trace, send->site), format_tag(send->tag),
                                trace.definitions.communicator_label(send->communicator));
  }
  return text;
}

FindingText phrase(const Trace& trace, const Finding& finding, const UnfinishedWait& wait) {
  const std::string late = format_rank(wait.late_rank);
  const bool is_inside = wait.last_call && !wait.last_call->returned;
  const analysis::Whereabouts code = wait.last_call.value_or(UnfinishedWait::LastCall())
                                         .since_then.value_or(analysis::Whereabouts());
  FindingText text{
      .title = "Still waiting for " + late + " when the record ends",
      .summary =
          fmt::format("The record ends in a wait of at least {}.{} {} {}",
                      format_duration(finding.worst.range.length()),
                      sentences_on(trace, wait.groups), last_seen(trace, wait),
                      is_inside ? "The trace does not show whether that call can return."
                                : "It might still have come, so the trace shows no deadlock."),
      .advice =
          fmt::format(fmt::runtime(is_inside ? "Find out what {} waits for there: a slow file "
                                               "system or network, or a rank that never comes."
                                             : "Find out what {} does from there on: it may be "
                                               "slow, hung outside MPI, or have crashed."),
                      late),
      .evidence = {{"late_ranks", wait.late_ranks}, {"worst_wait_s", finding.worst.range.length()}},
      .tables = {table_of(trace, wait.groups)},
      .on_gain = "unknown, since the record ends before the wait does"};
  if (code.under.valid()) {
    const std::string function = code_name(trace.definitions.innermost(code.under));
    text.title = fmt::format("Still waiting for {}, which has been in {} for {}", late, function,
                             format_duration(code.under_it));
    text.advice = fmt::format(
        fmt::runtime(code.asleep_since
                         ? "Find out what {} waits for in {}: a file, a lock or another process."
                         : "Look at what {} does in {}: a loop that never ends, or far more work "
                           "than the others have."),
        late, function);
    text.evidence.push_back({"late_rank_is_in", function});
  }
  return text;
}

}  // namespace landfall::report
