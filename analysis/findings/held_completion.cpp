// A receive completes early, but its Wait goes on with later messages before it returns.
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/phrases.hpp"
#include "analysis/findings/survey.hpp"
#include "analysis/ranges.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// For each of a rank's waits that spent time on other messages, its own last request.
std::map<CallId, RequestId> busy_waits(const Context& context, Rank rank) {
  const Process& process = context.trace.ranks[rank];
  const Requests& requests = process.requests;
  std::map<CallId, RequestId> waits;
  for (const Stretch& stretch : context.split.stretches[rank]) {
    if (stretch.reason == Reason::other_messages && stretch.range.length() >= shortest_instance) {
      const CallRole role = context.trace.region_of({rank, stretch.call}).role;
      if (role == CallRole::wait_all || role == CallRole::wait_any || role == CallRole::test) {
        waits.emplace_hint(waits.end(), stretch.call, RequestId());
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

void look(const Context& context, Rank rank, Notes& notes) {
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
    Duration time{};
    for (const Stretch& stretch : context.split.stretches_of(call)) {
      if (stretch.reason == Reason::other_messages) {
        const TimeRange held = clipped(stretch.range, {process.requests.completed[request], never});
        time += context.unclaimed(rank, held);
        notes.claim(held);
      }
    }
    if (time >= shortest_instance) {
      notes.add(call_site_of(context.trace, call),
                {.call = call, .range = range, .time = time, .request = request});
    }
  }
}

Finding explain(const Context& context, const Group& group) {
  Finding finding = group.to_finding(context, Kind::held_completion);
  const Instance& worst = group.worst;
  const Requests& requests = context.trace.ranks[worst.call.rank].requests;
  const Time completed = requests.completed[worst.request];
  std::uint64_t later = 0;
  const auto holds_it = [&](RequestId id) {
    return requests.completed_in[id] == worst.call.id && requests.completed[id] > completed;
  };
  for (const RequestId id : requests.ids()) {
    later += holds_it(id) ? 1U : 0U;
  }
  highlight(context, worst.call.rank, holds_it, finding);

  const Duration until_completed = std::max(Duration::zero(), completed - worst.range.begin);
  finding.title = "Messages are reported long after they arrive";
  finding.summary = fmt::format(
      "On {}, {} went on for {}{} after its own message had arrived, busy with later ones. In the "
      "worst of {}, the receive completed after {}, but the call finished {} before it returned "
      "after {}. The messages arrived one by one; the program was told late.",
      format_ranks(finding.ranks), describe(context.trace, finding.sites),
      format_duration(finding.time), summed_over(finding.ranks), format_count(group.count, "call"),
      format_duration(until_completed), format_count(later, "more request"),
      format_duration(worst.range.length()));
  finding.advice =
      "To work on each message as it arrives, post only one or two receives ahead of the one that "
      "you wait for. The transfers take as long as before.";
  finding.evidence = {{"calls", group.count},
                      {"worst_completed_after_s", until_completed},
                      {"worst_reported_after_s", worst.range.length()},
                      {"worst_later_requests", later}};
  return finding;
}

}  // namespace

std::vector<Finding> find_held_completion(Context& context) {
  return report_causes(context, look, explain);
}

}  // namespace landfall::analysis::findings
