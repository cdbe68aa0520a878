// late_sender, late_receiver, collective_imbalance, and the serialisation by a lock: the waits for
// a late peer, as far as that peer's own computing made it late. Waiting that the peer only passed
// on, or caused for want of a CPU, does not count. The gain is that of ending the waits altogether,
// so it can exceed the time counted.
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/waiting/wait_occurrence.hpp"
#include "analysis/rates.hpp"
#include "analysis/wait_states/stalls.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

RankTallies tally_waits(const Context& context, Reason reason, Rank rank) {
  const WaitsOfRank waits = context.waits_of(rank);
  const auto counts = [&](WaitId id) {
    return waits[id].for_computing >= longest_latency && waits.state(id).reason == reason;
  };
  RankTallies found(context);
  Duration total{};
  for (const WaitId id : waits.ids()) {
    total += counts(id) ? waits[id].for_computing : Duration::zero();
  }
  if (is_negligible(total, context.threshold(large_share))) {
    return found;
  }
  for (const WaitId id : waits.ids()) {
    const Duration time =
        counts(id) ? std::min(waits[id].for_computing, context.unclaimed(rank, waits.range(id)))
                   : Duration::zero();
    if (time >= longest_latency) {
      const Occurrence wait = occurrence_of(context, rank, id, time);
      // All ranks of a collective wait for one call, whichever lines they called it from.
      const CallSite cause = reason == Reason::late_arrival ? wait.peer.site : wait.site;
      found.add(cause, wait);
      found.savings[cause].push_back(without_wait(wait));
      found.claim({wait.range.end - time, wait.range.end});
    }
  }
  return found;
}

/// What the thread of the call `near` did within `range`.
Activity activity_of(const Context& context, CallRef near, TimeRange range) {
  using What = Activity::What;
  const Process& process = context.trace.ranks[near.rank];
  const auto site_of = [&](CallId id) { return call_site_of(context.trace, {near.rank, id}); };
  const IdRange<CallId> thread = process.threads[process.thread_of(near.id)].calls;
  const IdRange<CallId> calls = process.calls.overlapping(thread, range);
  const Parts parts = context.parts_within(near, range);
  if (2 * parts.total() > range.length()) {
    std::map<CallSite, Duration> by_site;
    for (const CallId id : calls) {
      by_site[site_of(id)] += process.calls.range(id).overlap(range);
    }
    const auto longest =
        std::max_element(by_site.begin(), by_site.end(),
                         [](const auto& a, const auto& b) { return a.second < b.second; });
    const Duration busy = parts.own_work + parts.io;
    const What known = parts.late_peer > busy ? What::waiting_in_mpi : What::busy_in_mpi;
    return {.what = parts.unknown > std::max(parts.late_peer, busy) ? What::unknown_in_mpi : known,
            .site = longest->first};
  }
  TimeRange longest;
  for (const TimeRange gap : absences(process, range)) {
    longest = gap.length() > longest.length() ? gap : longest;
  }
  if (2 * longest.length() < range.length()) {
    return {.what = What::between_many_calls, .calls = calls.size()};
  }
  const CallId next = process.calls.overlapping(thread, {Time::min(), longest.middle()}).last;
  return {.what = What::between_two_calls,
          .site = next == thread.first ? CallSite() : site_of(next.previous()),
          .next_site = next == thread.last ? CallSite() : site_of(next)};
}

Finding measure_waiting(const Context& context, const Tally& tally, Kind kind) {
  Finding finding = finding_of(context, tally, kind);
  const Occurrence& worst = tally.worst;
  const CallRef late = worst.peer.call;
  Waiting waiting{.waits = tally.count,
                  .late_ranks = tally.peers(),
                  .mostly_late = tally.main_peer(),
                  .share_of_run = share(tally.most_on_one_rank(), context.run_time()),
                  .waiting_rank = worst.call.rank,
                  .late_rank = late.rank,
                  .late_call = worst.peer.site,
                  .activity = context.from_rank(
                      late.rank, [&] { return activity_of(context, late, worst.range); })};
  waiting.profile = context.from_rank(late.rank, [&] {
    const Process& process = context.trace.ranks[late.rank];
    return profile_of(process.threads[process.thread_of(late.id)], worst.range);
  });
  if (const auto& pop = context.efficiency.pop; pop && kind == Kind::collective_imbalance) {
    waiting.load_balance = pop->load_balance;
  }
  finding.figures = std::move(waiting);
  return finding;
}

/// Call sites with the same late rank merge.
void add_findings_on(Context& context, Reason reason, Kind kind, std::vector<Finding>& findings) {
  Tallies ranks =
      tally_ranks(context, [&](Rank rank) { return tally_waits(context, reason, rank); });
  std::map<Rank, Tally> by_late_rank;
  for (const Tally& tally : add_up(context, ranks)) {
    by_late_rank[tally.main_peer()] += tally;
  }
  std::vector<Tally> tallies;
  tallies.reserve(by_late_rank.size());
  for (auto& entry : by_late_rank) {
    tallies.push_back(std::move(entry.second));
  }
  for (Tally& tally : choose_worth_reporting(std::move(tallies), context.threshold(large_share))) {
    findings.push_back(report_cause(context, ranks, std::move(tally),
                                    [kind](const Context& context, const Tally& one) {
                                      return measure_waiting(context, one, kind);
                                    }));
  }
}

}  // namespace

std::vector<Finding> find_late_peers(Context& context) {
  std::vector<Finding> findings;
  add_findings_on(context, Reason::held_lock, Kind::serialisation, findings);
  add_findings_on(context, Reason::late_sender, Kind::late_sender, findings);
  add_findings_on(context, Reason::late_receiver, Kind::late_receiver, findings);
  add_findings_on(context, Reason::late_arrival, Kind::collective_imbalance, findings);
  return findings;
}

}  // namespace landfall::analysis::findings
