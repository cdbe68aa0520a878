// held_completion by a Test or an Iprobe that returns false. Such a call checks first and only then
// lets the library work, so what arrives inside it is reported by the next one.
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/tally.hpp"
#include "analysis/matching/probes.hpp"
#include "analysis/wait_states/polls.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// Notes the time from a poll that said no to the one that said yes.
void add_held(const Context& context, CallRef no, CallId yes, RequestId request,
              RankTallies& found) {
  const Calls& calls = context.trace.ranks[no.rank].calls;
  const CallSite site = call_site_of(context.trace, no);
  const TimeRange held{calls.leave[no.id], calls.enter[yes]};
  // Only a call from the same place is known to have asked the same.
  if (held.length() <= shortest_absence || call_site_of(context.trace, {no.rank, yes}) != site) {
    return;
  }
  if (const Duration time = context.unclaimed(no.rank, held); time > shortest_absence) {
    found.add(site, {.call = no, .site = site, .range = held, .time = time, .request = request});
    found.savings[site].push_back({.range = held, .call = yes, .outside_mpi = 1});
    found.claim(held);
  }
}

/// A probe has no completion time. It counts as false if its message had been sent well before it.
void add_false_probes(const Context& context, Rank rank, RankTallies& found) {
  const Trace& trace = context.trace;
  const Process& process = trace.ranks[rank];
  CallId last_yes;
  for (const Probe& probe : process.probes) {
    const CallId before = std::exchange(last_yes, probe.call);
    const CallId oldest = process.threads[process.thread_of(probe.call)].calls.first;
    if (trace.region_of({rank, probe.call}).role != CallRole::poll_probe || probe.call == oldest) {
      continue;
    }
    // One of several close polls may have asked for another sender or tag.
    const CallRef no{rank, probe.call.previous()};
    if (no.id == before || process.calls.fold_of(no.id) != nullptr ||
        (no.id != oldest && follows_poll_closely(trace, no))) {
      continue;
    }
    const RequestId receive = receive_after(process, probe);
    const PeerCall send = receive.valid() ? context.dependencies(rank).of(receive) : PeerCall();
    if (send.valid() &&
        send.entered + shortest_absence + trace.clock_error_between(rank, send.call.rank) <
            process.calls.enter[no.id]) {
      add_held(context, no, probe.call, receive, found);
    }
  }
}

RankTallies tally_false_tests(const Context& context, Rank rank) {
  const Trace& trace = context.trace;
  const Process& process = trace.ranks[rank];
  const Requests& requests = process.requests;
  std::map<CallId, RequestId> last_reported;  // By each Test that said yes.
  for (const RequestId id : requests.ids()) {
    const CallId test = requests.reported_in[id];
    if (requests.traits[id].outcome == Outcome::reported && test.valid() &&
        trace.region_of({rank, test}).role == CallRole::test) {
      RequestId& last = last_reported.try_emplace(test, id).first->second;
      last = requests.completed[id] > requests.completed[last] ? id : last;
    }
  }
  RankTallies found(context);
  for (const auto& [test, request] : last_reported) {
    const CallId earlier = requests.completed_in[request];
    if (earlier.valid() && !last_reported.contains(earlier)) {
      add_held(context, {rank, earlier}, test, request, found);
    }
  }
  add_false_probes(context, rank, found);
  return found;
}

Finding measure_false_test(const Context& context, const Tally& tally) {
  Finding finding = finding_of(context, tally, Kind::held_completion);
  finding.culprits = finding.ranks;
  finding.figures = FalseTest{tally.count, tally.worst.range.length()};
  return finding;
}

}  // namespace

std::vector<Finding> find_false_tests(Context& context) {
  std::vector<Finding> findings = report_causes(
      context, tally_ranks(context, [&](Rank rank) { return tally_false_tests(context, rank); }),
      measure_false_test, least_share_gained);
  const Column<Rank, Duration> caused =
      findings.empty() ? Column<Rank, Duration>() : context.delay_costs_of_computing();
  for (Finding& finding : findings) {
    Duration waiting{};
    for (const Rank rank : finding.ranks) {
      waiting += caused[rank];
    }
    // What a rank does between its tests may be needed work. So there is a gain only if other ranks
    // wait for it for half of that time.
    if (2 * waiting < finding.time) {
      finding.fix.reset();
    }
  }
  return findings;
}

}  // namespace landfall::analysis::findings
