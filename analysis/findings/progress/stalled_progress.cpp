// stalled_progress: both sides had posted, but the message moved only when the peer came back into
// MPI. Stalls are merged by the call that posted the absent side. Even good polling leaves each
// message waiting a little, so they must cost `least_share_gained`.
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/progress/stalled.hpp"
#include "analysis/findings/tally.hpp"
#include "analysis/wait_states/stalls.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

RankTallies tally_stalls(const Context& context, Rank rank, Peers<WasStarved, bool>& peers) {
  const Dependencies dependencies = context.dependencies(rank);
  RankTallies found(context);
  std::optional<Occurrence> message;
  const auto finish_message = [&] {
    if (message) {
      found.add(message->peer.site, *message);
    }
    message.reset();
  };
  for (const WaitState& state : context.split.wait_states[rank]) {
    if (state.reason != Reason::stalled || state.is_link) {
      continue;
    }
    const CallRef call{rank, state.call};
    const PeerCall posting = peer_of(dependencies, state);
    if (!posting.call.valid() || may_lack_a_cpu(context, call, posting.call, state.range, peers)) {
      continue;
    }
    if (!message || message->request != state.request()) {
      finish_message();
      message = {.range = state.range, .peer = posting, .request = state.request()};
    }
    message->call = call;
    message->site = call_site_of(context.trace, call);
    message->range.end = state.range.end;
    message->time += context.unclaimed(rank, state.range);
    found.claim(state.range);
    found.savings[posting.site].push_back(without_stall(state));
  }
  finish_message();
  return found;
}

/// The mean time of the calls that one rank made from the site of `call`.
Duration mean_time_at(const Trace& trace, CallRef call) {
  const Calls& calls = trace.ranks[call.rank].calls;
  Duration total{};
  std::int64_t count = 0;
  for (const CallId id : calls.ids()) {
    if (call_site_of(trace, {call.rank, id}) == call_site_of(trace, call)) {
      total += calls.range(id).length();
      ++count;
    }
  }
  return total / std::max<std::int64_t>(count, 1);
}

/// Whether the rank has later messages with the peers for which it stalled, and only first ones
/// did.
bool stalls_only_at_first(const Context& context, Rank rank) {
  const Requests& requests = context.trace.ranks[rank].requests;
  std::map<Rank, std::pair<RequestId, RequestId>> first_and_last;
  for (const RequestId id : requests.ids()) {
    if (context.matching.partner[rank][id].valid()) {
      first_and_last.try_emplace(requests.peer[id], id, id).first->second.second = id;
    }
  }
  return context.trace.coverage(rank).has_no_gaps() &&
         std::ranges::all_of(context.split.wait_states[rank], [&](const WaitState& state) {
           if (state.reason != Reason::stalled || !state.request().valid() ||
               state.range.length() < least_time) {
             return true;
           }
           // An exchange's send and receive are one contact.
           const auto [first, last] = first_and_last.at(requests.peer[state.request()]);
           return requests.reported_in[first] == state.call &&
                  requests.reported_in[last] != state.call;
         });
}

Finding measure_stalled(const Context& context, const Tally& tally) {
  const Trace& trace = context.trace;
  Finding finding = finding_of(context, tally, Kind::stalled_progress);
  const Occurrence& worst = tally.worst;
  const CallRef posting = worst.peer.call;
  const auto [partner, bytes, returned] = context.from_rank(worst.call.rank, [&] {
    const Dependencies dependencies = context.dependencies(worst.call.rank);
    return std::tuple(dependencies.partner(worst.request),
                      dependencies.bytes_received(worst.request),
                      trace.ranks[worst.call.rank].calls.leave[worst.call.id]);
  });
  const auto [absent_side, release, released_by, time_to_post] =
      context.from_rank(posting.rank, [&, id = partner.id] {
        const CallId back = call_entered_at(trace.ranks[posting.rank], worst.range.end);
        const CallRef call = back.valid() ? CallRef{posting.rank, back} : posting;
        return std::tuple(trace.ranks[posting.rank].requests.traits[id], call,
                          call_site_of(trace, call), mean_time_at(trace, posting));
      });
  finding.worst.calls.push_back(release);
  finding.worst.range = {std::min(worst.range.begin, worst.peer.entered), returned};
  finding.figures = StalledProgress{
      .messages = tally.count,
      .absent_ranks = tally.peers(),
      .waiting_rank = worst.call.rank,
      .absent_rank = posting.rank,
      .sender_absent = absent_side.kind == RequestKind::send,
      .bytes = bytes,
      .outside_mpi = worst.time,
      .posted_in = worst.peer.site,
      .released_by = released_by,
      .copy_per_call =
          absent_side.mode == SendMode::buffered ? std::optional(time_to_post) : std::nullopt,
      .only_first_messages = worst.time >= least_time && context.from_rank(worst.call.rank, [&] {
        return stalls_only_at_first(context, worst.call.rank);
      })};
  return finding;
}

}  // namespace

std::vector<Finding> find_stalled_progress(Context& context) {
  return report_causes(context, tally_asking_of_cpus(context, tally_stalls), measure_stalled,
                       least_share_gained);
}

}  // namespace landfall::analysis::findings
