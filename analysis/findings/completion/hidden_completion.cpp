// hidden_completion: nonblocking requests complete inside a call that has nothing to do with them,
// such as a barrier, which then gets the blame for their time.
#include <set>

#include "analysis/findings/detectors.hpp"
#include "analysis/findings/tally.hpp"
#include "analysis/matching/needs.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// A Wait, a Test or an Iprobe is expected to move messages, and so hides none.
bool is_for_progress(CallRole role) {
  return role == CallRole::wait_all || role == CallRole::wait_any || role == CallRole::test ||
         role == CallRole::poll_probe;
}

bool completed_unasked(const Requests& requests, RequestId id) {
  const CallId call = requests.completed_in[id];
  return call.valid() && call != requests.reported_in[id] && call != requests.posted_in[id];
}

/// A call that spent a while on other messages, and the bytes of those.
struct HidingCall {
  CallId id;
  std::span<const WaitState> wait_states;
  CollectiveId collective;  ///< The one that it took part in or waited for, if any.
  double outgoing = 0;
  double incoming = 0;
  double counted = 0;  ///< The bytes that are not counted at another rank.

  /// How much of its time counts here. The two directions move side by side.
  double share() const {
    return counted > 0 ? std::min(1.0, counted / std::max(outgoing, incoming)) : 0;
  }
};

std::vector<HidingCall> hiding_calls(std::span<const WaitState> wait_states) {
  std::vector<HidingCall> calls;
  for (std::size_t first = 0, end = 0; first < wait_states.size(); first = end) {
    const CallId call = wait_states[first].call;
    Duration other_messages{};
    for (; end < wait_states.size() && wait_states[end].call == call; ++end) {
      if (wait_states[end].reason == Reason::other_messages) {
        other_messages += wait_states[end].range.length();
      }
    }
    if (other_messages >= longest_latency) {
      calls.push_back({call, wait_states.subspan(first, end - first)});
    }
  }
  return calls;
}

/// Null unless `id` is among `calls`, which are in order.
HidingCall* find_call(std::vector<HidingCall>& calls, CallId id) {
  const auto call = std::partition_point(calls.begin(), calls.end(),
                                         [id](const HidingCall& one) { return one.id < id; });
  return call != calls.end() && call->id == id ? &*call : nullptr;
}

/// Whether a request of a rank of this shard completed in a call that is not there to move
/// messages.
bool is_hidden(const Trace& trace, RequestRef request) {
  const Requests& requests = trace.ranks[request.rank].requests;
  return completed_unasked(requests, request.id) &&
         !is_for_progress(trace.region_of({request.rank, requests.completed_in[request.id]}).role);
}

/// Asks a receiver whether its request `is_hidden`.
using Receivers = Peers<RequestId, bool>;

void add_bytes(const Context& context, Rank rank, Receivers& receivers,
               std::vector<HidingCall>& calls) {
  const Requests& requests = context.trace.ranks[rank].requests;
  for (const RequestId id : requests.ids()) {
    HidingCall* call =
        completed_unasked(requests, id) ? find_call(calls, requests.completed_in[id]) : nullptr;
    if (call != nullptr) {
      // An empty message counts too.
      const double bytes = static_cast<double>(requests.bytes[id]) + 1;
      const bool is_send = requests.traits[id].kind == RequestKind::send;
      (is_send ? call->outgoing : call->incoming) += bytes;
      // A message that is hidden on both of its sides counts once, where it is received.
      const RequestRef receive = is_send ? context.dependencies(rank).partner(id) : RequestRef();
      const bool counted_there =
          receive.valid() && receivers.ask(receive.rank, receive.id).value_or(false);
      call->counted += counted_there ? 0 : bytes;
    }
  }
}

void add_collectives(const Process& process, std::vector<HidingCall>& calls) {
  for (const CollectiveId id : process.collectives.ids()) {
    HidingCall* call = find_call(calls, completing_call(process, id));
    if (call != nullptr && !call->collective.valid()) {
      call->collective = id;
    }
  }
}

/// Whether a reader of a profile would take the call's time for its own.
bool misleads(const HidingCall& hiding, CallRole role, const Parts& parts) {
  // In an ordinary exchange a Send also takes in the message that comes the other way. It misleads
  // only when that is most of what it does.
  return hiding.collective.valid() ||
         (!is_for_progress(role) && role != CallRole::finalize &&
          parts.other_messages >= 2 * (parts.own_work + parts.unknown));
}

RankTallies tally_hiding_calls(const Context& context, Rank rank, Receivers& receivers) {
  const Trace& trace = context.trace;
  RankTallies found(context);
  std::vector<HidingCall> calls = hiding_calls(context.split.wait_states[rank]);
  if (calls.empty()) {
    return found;
  }
  add_bytes(context, rank, receivers, calls);
  add_collectives(trace.ranks[rank], calls);
  PartsCursor cursor(trace, context.split, rank);
  for (const HidingCall& hiding : calls) {
    const CallRef call{rank, hiding.id};
    const TimeRange range = trace.ranks[rank].calls.range(call.id);
    if (!misleads(hiding, trace.region_of(call).role, cursor.parts_of(call.id)) ||
        context.may_be_starved(call, range)) {
      continue;
    }
    Duration time{};
    for (const WaitState& state : hiding.wait_states) {
      if (state.reason == Reason::other_messages) {
        time += context.unclaimed(rank, state.range);
        found.claim(state.range);
      }
    }
    time = scaled(time, hiding.share());
    if (time >= longest_latency) {
      const CallSite site = call_site_of(trace, call);
      // All ranks of a collective have one cause, even if they call it from different lines.
      const CallSite cause =
          hiding.collective.valid()
              ? context.dependencies(rank).attendance(hiding.collective).first.site
              : site;
      found.add(cause, {.call = call, .site = site, .range = range, .time = time});
    }
  }
  return found;
}

/// The calls that one rank made at `sites`, and the requests that completed in them.
HiddenCompletion totals_at(const Context& context, Rank rank, const std::set<CallSite>& sites) {
  const Process& process = context.trace.ranks[rank];
  const auto is_there = [&](CallId call) {
    return sites.contains(call_site_of(context.trace, {rank, call}));
  };
  HiddenCompletion totals;
  PartsCursor cursor(context.trace, context.split, rank);
  for (const CallId call : process.calls.ids()) {
    if (is_there(call)) {
      totals.parts += cursor.parts_of(call);
    }
  }
  const Requests& requests = process.requests;
  for (const RequestId id : requests.ids()) {
    if (completed_unasked(requests, id) && is_there(requests.completed_in[id])) {
      const RequestKind kind = requests.traits[id].kind;
      ++(kind == RequestKind::receive ? totals.receives
         : kind == RequestKind::send  ? totals.sends
                                      : totals.other_requests);
      totals.bytes += requests.bytes[id];
    }
  }
  return totals;
}

Finding measure_hidden(const Context& context, const Tally& tally) {
  Finding finding = finding_of(context, tally, Kind::hidden_completion);
  const CallRef worst = tally.worst.call;
  const Requests& requests = context.trace.ranks[worst.rank].requests;
  highlight(
      context, worst.rank,
      [&](RequestId id) {
        return requests.completed_in[id] == worst.id && completed_unasked(requests, id);
      },
      finding);

  const std::set<CallSite> sites(finding.sites.begin(), finding.sites.end());
  Column<Rank, HiddenCompletion> by_rank(context.trace.ranks.size());
  for_each_rank(context.trace, context.progress, looking_for_findings, [&](Rank rank) {
    if (tally.by_rank.contains(rank)) {
      by_rank[rank] = totals_at(context, rank, sites);
    }
  });
  shards::share_by_rank(context.exchange, context.trace, by_rank);
  HiddenCompletion hidden{.calls = tally.count};
  for (const HiddenCompletion& totals : by_rank) {
    hidden.parts += totals.parts;
    hidden.receives += totals.receives;
    hidden.sends += totals.sends;
    hidden.other_requests += totals.other_requests;
    hidden.bytes += totals.bytes;
  }
  finding.figures = hidden;
  return finding;
}

}  // namespace

std::vector<Finding> find_hidden_completion(Context& context) {
  auto ranks = context.for_each_rank_asking<RequestId>(
      [&](Rank rank, RequestId id) {
        return is_hidden(context.trace, {rank, id});
      },
      [&](Rank rank, Receivers& receivers) {
        return tally_hiding_calls(context, rank, receivers);
      });
  return report_causes(context, std::move(ranks), measure_hidden);
}

}  // namespace landfall::analysis::findings
