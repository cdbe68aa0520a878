// stalled_progress where nobody waited for the stall: both ranks computed while a large message was
// posted, and all of its transfer was still to do in the Wait.
#include "analysis/findings/costs/call_costs.hpp"
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/progress/stalled.hpp"
#include "analysis/ranges.hpp"
#include "analysis/wait_states/stalls.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// From when both sides had posted until the Wait.
TimeRange before_the_wait(const Context& context, CallRef wait, RequestId request) {
  const Time entered = context.trace.ranks[wait.rank].calls.enter[wait.id];
  return clipped({context.dependencies(wait.rank).both_posted(request), entered},
                 context.trace.loaded);
}

/// Whether the transfer stood still during `away`. It may instead have been moving all along, on a
/// slow link.
bool needs_its_ranks(const Context& context, const CallCost& cost, Duration away) {
  const Transport& transport = context.transport;
  if (transport.over_tcp(cost.call.rank, cost.moved.peer)) {
    return !transport.has_tcp_progress_thread();
  }
  return away + cost.time >= time_to_move(cost.moved.done.whole_bytes(), slowest_unattended_rate) &&
         away >= cost.time / 2;
}

RankTallies tally_unused_overlap(const Context& context, const CallCosts& costs, Rank rank,
                                 Partners& partners) {
  const Process& process = context.trace.ranks[rank];
  const auto is_long_wait = [&](CallId call) {
    const CallRole role = context.trace.region_of({rank, call}).role;
    return (role == CallRole::wait_all || role == CallRole::wait_any) &&
           process.calls.range(call).length() >= shortest_absence;
  };
  RankTallies found(context);
  costs.for_each(rank, is_long_wait, [&](const CallCost& cost) {
    const RequestId request = cost.moved.request;
    const RequestRef partner =
        request.valid() ? context.dependencies(rank).partner(request) : RequestRef();
    const auto bytes = cost.moved.done.whole_bytes();
    // Within a host, a transfer that is faster than `busy_memory_rate` is only a copy, which some
    // core has to make in any case.
    if (!partner.valid() || partner.rank == rank ||
        !context.matching.eager_limit.is_exceeded_by(process.requests.bytes[request]) ||
        (context.transport.on_one_host(rank, partner.rank) &&
         cost.time < time_to_move(bytes, busy_memory_rate))) {
      return;
    }
    const TimeRange before = before_the_wait(context, cost.call, request);
    const Duration own_absence = time_within(ended_absences(process, before), before);
    if (own_absence < shortest_absence || !needs_its_ranks(context, cost, own_absence) ||
        context.may_be_starved(cost.call, cost.range)) {
      return;
    }
    const std::optional<PartnerActivity> peer =
        partners.ask(partner.rank, {partner.id, {before.begin, cost.range.end}});
    const Duration hidden =
        std::min({own_absence, peer ? time_within(peer->away, before) : Duration::zero(),
                  cost.time - time_to_move(bytes, copying_rate)});
    if (hidden >= shortest_absence) {
      Occurrence wait = cost.occurrence(hidden);
      wait.peer = context.dependencies(rank).of(request);
      found.add_excess_work({}, wait);
      found.claim(cost.range);
    }
  });
  return found;
}

Finding measure_unused_overlap(const Context& context, const Tally& tally) {
  const Occurrence& worst = tally.worst;
  Finding finding = finding_of(context, tally, Kind::stalled_progress);
  const auto [before, bytes] = context.from_rank(worst.call.rank, [&] {
    return std::pair(before_the_wait(context, worst.call, worst.request),
                     context.dependencies(worst.call.rank).bytes_received(worst.request));
  });
  finding.worst.range.begin = before.begin;
  finding.figures = UnusedOverlap{tally.count, worst.call.rank, worst.peer.call.rank,
                                  bytes,       before.length(), worst.range.length()};
  return finding;
}

}  // namespace

std::vector<Finding> find_unused_overlap(Context& context, const CallCosts& costs) {
  Tallies tallies = context.for_each_rank_asking<PartnerQuestion>(
      [&](Rank rank, const PartnerQuestion& question) {
        return activity_of(context.trace.ranks[rank], question);
      },
      [&](Rank rank, Partners& partners) {
        return tally_unused_overlap(context, costs, rank, partners);
      });
  return report_causes(context, std::move(tallies), measure_unused_overlap, least_share_gained);
}

}  // namespace landfall::analysis::findings
