// held_completion: a receive completes early, but its Wait goes on with later messages before it
// returns.
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/tally.hpp"
#include "analysis/ranges.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// For each of a rank's waits that spent time on other messages, its own last request.
std::map<CallId, RequestId> busy_waits(const Context& context, Rank rank) {
  const Process& process = context.trace.ranks[rank];
  const Requests& requests = process.requests;
  std::map<CallId, RequestId> waits;
  for (const WaitState& state : context.split.wait_states[rank]) {
    if (state.reason == Reason::other_messages && state.range.length() >= longest_latency) {
      const CallRole role = context.trace.region_of({rank, state.call}).role;
      if (role == CallRole::wait_all || role == CallRole::wait_any || role == CallRole::test) {
        waits.emplace_hint(waits.end(), state.call, RequestId());
      }
    }
  }
  if (waits.empty()) {
    return waits;
  }
  for (const RequestId id : requests.ids()) {
    if (const auto wait = waits.find(requests.reported_in[id]); wait != waits.end()) {
      if (!wait->second.valid() || requests.completed[id] > requests.completed[wait->second]) {
        wait->second = id;
      }
    }
  }
  return waits;
}

/// Moves the work on other messages to the call that reports them.
void defer_to_reporting_call(const Process& process, const WaitState& work,
                             std::vector<replay::Saving>& savings) {
  const CallId later = process.requests.reported_in[work.request()];
  if (later.valid() && work.range.length() > Duration::zero()) {
    const TimeRange last_tick{process.calls.leave[later] - Duration(1), process.calls.leave[later]};
    savings.push_back({.range = work.range, .call = work.call, .own_work = 1});
    savings.push_back({.range = last_tick,
                       .call = later,
                       .own_work = -static_cast<float>(work.range.length().count())});
  }
}

RankTallies tally_held_receives(const Context& context, Rank rank) {
  RankTallies found(context);
  const Process& process = context.trace.ranks[rank];
  for (const auto& [id, request] : busy_waits(context, rank)) {
    if (!request.valid()) {
      continue;
    }
    const CallRef call{rank, id};
    const RequestTraits traits = process.requests.traits[request];
    const TimeRange range = process.calls.range(id);
    if (traits.kind != RequestKind::receive || traits.timing != Timing::exact ||
        traits.outcome != Outcome::reported || context.may_be_starved(call, range)) {
      continue;
    }
    const CallSite site = call_site_of(context.trace, call);
    Duration time{};
    for (const WaitState& state : context.split.wait_states_of(call)) {
      if (state.reason == Reason::other_messages) {
        const TimeRange held = clipped(state.range, {process.requests.completed[request], never});
        time += context.unclaimed(rank, held);
        found.claim(held);
        defer_to_reporting_call(process, state.during(held), found.savings[site]);
      }
    }
    if (time >= longest_latency) {
      found.add(site,
                {.call = call, .site = site, .range = range, .time = time, .request = request});
    }
  }
  return found;
}

Finding measure_held(const Context& context, const Tally& tally) {
  Finding finding = finding_of(context, tally, Kind::held_completion);
  const Occurrence& worst = tally.worst;
  const Requests& requests = context.trace.ranks[worst.call.rank].requests;
  const auto holds_it_up = [&](RequestId id) {
    return requests.completed_in[id] == worst.call.id &&
           requests.completed[id] > requests.completed[worst.request];
  };
  highlight(context, worst.call.rank, holds_it_up, finding);
  finding.figures = context.from_rank(worst.call.rank, [&] {
    HeldCompletion held{
        .calls = tally.count,
        .completed_after =
            std::max(Duration::zero(), requests.completed[worst.request] - worst.range.begin),
        .reported_after = worst.range.length()};
    for (const RequestId id : requests.ids()) {
      held.later_requests += holds_it_up(id) ? 1U : 0U;
    }
    return held;
  });
  return finding;
}

}  // namespace

std::vector<Finding> find_held_completion(Context& context) {
  return report_causes(
      context, tally_ranks(context, [&](Rank rank) { return tally_held_receives(context, rank); }),
      measure_held);
}

}  // namespace landfall::analysis::findings
