// stalled_progress of other operations than messages: a one-sided call whose target is outside MPI,
// and a nonblocking collective that advances only when its ranks enter MPI.
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/progress/stalled.hpp"
#include "analysis/rates.hpp"
#include "analysis/wait_states/stalls.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

template <Link::Kind kind>
RankTallies tally_absences(const Context& context, Rank rank, Peers<WasStarved, bool>& peers) {
  const Links& links = context.dependencies(rank).links();
  RankTallies found(context);
  for (const WaitState& state :
       links.empty() ? std::span<const WaitState>() : context.split.wait_states[rank]) {
    if (!state.is_link || links[state.link()].kind != kind) {
      continue;
    }
    const CallRef call{rank, state.call};
    const PeerCall& back = links[state.link()].peer;
    if (!may_lack_a_cpu(context, call, back.call, state.range, peers)) {
      const CallSite site = call_site_of(context.trace, call);
      found.add(site, {.call = call,
                       .site = site,
                       .range = state.range,
                       .time = context.trace.ranks[rank].calls.time_in_mpi(
                           call.id, context.unclaimed(rank, state.range)),
                       .peer = back});
      found.claim(state.range);
      found.savings[site].push_back(without_stall(state));
    }
  }
  return found;
}

/// The polls that a thread made from `first` up to and including `last`.
std::uint64_t polls_among(const Trace& trace, Rank rank, CallId first, CallId last) {
  std::uint64_t polls = 0;
  for (const CallId id : IdRange<CallId>{first, last.next()}) {
    const Fold* fold = trace.ranks[rank].calls.fold_of(id);
    polls += !is_poll(trace.region_of({rank, id})) ? 0 : fold != nullptr ? fold->count : 1;
  }
  return polls;
}

/// The first Test from `since` on that said no; invalid if there is none.
CallId first_failed_test(const Trace& trace, CallRef success, Time since) {
  const Process& process = trace.ranks[success.rank];
  const CallId oldest = process.threads[process.thread_of(success.id)].calls.first;
  CallId first;
  for (CallId id = success.id; id != oldest &&
                               success.id.index() - id.index() < enough_for_a_mean &&
                               process.calls.enter[id.previous()] >= since;) {
    id = id.previous();
    first = trace.region_of({success.rank, id}).role == CallRole::test ? id : first;
  }
  return first;
}

/// Collectives that a rank tests until they are done, and that go on only inside those tests.
RankTallies tally_rare_tests(const Context& context, Rank rank) {
  const Trace& trace = context.trace;
  const Process& process = trace.ranks[rank];
  RankTallies found(context);
  for (const CollectiveId id : process.collectives.ids()) {
    const RequestId request = process.collectives.request[id];
    const CallRef success{rank, request.valid() ? process.requests.reported_in[request] : CallId()};
    if (!success.valid() || trace.region_of(success).role != CallRole::test ||
        process.collectives.shape[id] == CollectiveShape::file ||
        process.requests.completed[request] < process.calls.enter[success.id]) {
      continue;
    }
    // Only a Test that fails after all ranks have come shows that the rank wants the result, and
    // that time alone does not finish the collective.
    const Time all_came =
        std::max(context.dependencies(rank).of(id).entered, process.posted(request));
    if (!first_failed_test(trace, success, all_came).valid()) {
      continue;
    }
    const TimeRange open{all_came, process.calls.enter[success.id]};
    Occurrence stall{.call = success,
                     .site = call_site_of(trace, success),
                     .range = open,
                     .peer = as_peer_call(trace, success),
                     .request = request,
                     .collective = id};
    std::vector<replay::Saving> savings;
    for (const TimeRange away : ended_absences(process, open)) {
      if (!context.may_be_starved(success, away)) {
        stall.time += context.unclaimed(rank, away);
        found.claim(away);
        savings.push_back({.range = away, .call = success.id, .outside_mpi = 1});
      }
    }
    // With the fix, a rank that posted early would also notice the last arrival at once, so its
    // absences before that are saved too.
    const CallId first_test = first_failed_test(trace, success, process.posted(request));
    for (const TimeRange away : ended_absences(
             process, {std::min(process.calls.leave[first_test], open.begin), open.begin})) {
      savings.push_back({.range = away, .call = success.id, .outside_mpi = 1});
    }
    const std::uint64_t bytes = process.collectives.bytes_received[id];
    if (stall.time > Duration::zero() &&
        stall.time >= time_to_move(bytes, slowest_unattended_rate)) {
      const CallSite cause = call_site_of(trace, {rank, process.collectives.call[id]});
      found.add(cause, stall);
      std::ranges::copy(savings, std::back_inserter(found.savings[cause]));
    }
  }
  return found;
}

/// The nonblocking collective that a rank posted last before `time`; invalid if there is none.
CallId last_posting(const Process& process, Time time) {
  CallId found;
  for (const CollectiveId id : process.collectives.ids()) {
    const CallId call = process.collectives.call[id];
    if (process.collectives.request[id].valid() && process.calls.enter[call] <= time) {
      found = call;
    }
  }
  return found;
}

template <StalledOperation::Subject subject>
Finding measure_operation(const Context& context, const Tally& tally) {
  const Trace& trace = context.trace;
  const Occurrence& worst = tally.worst;
  const CallRef back = worst.peer.call;
  Finding finding = finding_of(context, tally, Kind::stalled_progress);
  StalledOperation stall = context.from_rank(back.rank, [&] {
    const Process& process = trace.ranks[back.rank];
    const bool is_first = back.id == process.threads[process.thread_of(back.id)].calls.first;
    StalledOperation own{.released_by = worst.peer.site};
    if (!is_first) {
      own.left_after = call_site_of(trace, {back.rank, back.id.previous()});
      own.longest_absence = process.calls.enter[back.id] - process.calls.leave[back.id.previous()];
    }
    const CallId posting = worst.collective.valid() ? process.collectives.call[worst.collective]
                                                    : last_posting(process, worst.range.begin);
    if (subject != StalledOperation::Subject::target && posting.valid()) {
      own.posted_in = call_site_of(trace, {back.rank, posting});
      own.tests = posting < back.id ? polls_among(trace, back.rank, posting, back.id) : 0;
    }
    return own;
  });
  stall.subject = subject;
  stall.stalls = tally.count;
  stall.absent_ranks = tally.peers();
  stall.waiting_rank = worst.call.rank;
  stall.absent_rank = back.rank;
  stall.stood_still = worst.time;
  finding.figures = std::move(stall);
  return finding;
}

}  // namespace

std::vector<Finding> find_stalled_operations(Context& context) {
  using enum StalledOperation::Subject;
  std::vector<Finding> findings = report_causes(
      context, tally_asking_of_cpus(context, tally_absences<Link::Kind::absent_target>),
      measure_operation<target>, least_share_gained);
  std::vector<Finding> waited = report_causes(
      context, tally_asking_of_cpus(context, tally_absences<Link::Kind::absent_member>),
      measure_operation<member>, least_share_gained);
  // A rank that tests between pieces of work may lose nothing by it.
  std::vector<Finding> tested = report_causes(
      context, tally_ranks(context, [&](Rank rank) { return tally_rare_tests(context, rank); }),
      measure_operation<own_tests>, large_share);
  std::ranges::move(waited, std::back_inserter(findings));
  std::ranges::move(tested, std::back_inserter(findings));
  return findings;
}

}  // namespace landfall::analysis::findings
