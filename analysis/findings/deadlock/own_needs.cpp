#include "analysis/findings/deadlock/own_needs.hpp"

#include <algorithm>
#include <optional>

#include "analysis/matching/links.hpp"
#include "analysis/matching/needs.hpp"
#include "analysis/matching/neighbours.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

class OwnNeeds {
 public:
  OwnNeeds(const Context& context, const PostingsShown& shown)
      : context_(context), trace_(context.trace), shown_(shown) {}

  std::vector<BlockedCall> last_calls_of(Rank rank) const {
    const Process& process = trace_.ranks[rank];
    const bool recording =
        process.recording_off.empty() || process.recording_off.back().end < process.recorded.end;
    if (!recording || !is_interrupted(process.ending)) {
      return {};
    }
    std::vector<BlockedCall> calls;
    for (const Thread& thread : process.threads) {
      if (thread.calls.empty()) {
        continue;
      }
      if (thread.ends_inside_call) {
        calls.push_back(needs_of({rank, thread.calls.last.previous()}));
      } else if (process.other_threads != OtherThreads::cannot_act) {
        return {};
      }
    }
    return calls;
  }

 private:
  BlockedCall needs_of(CallRef call) const {
    const Process& process = trace_.ranks[call.rank];
    const CallRole role = trace_.region_of(call).role;
    BlockedCall blocked{call, call_site_of(trace_, call), process.calls.range(call.id),
                        role != CallRole::wait_any};
    if (!can_block(role) && role != CallRole::one_sided) {
      return blocked;
    }
    bool one_is_met = false;
    const auto add = [&](const std::optional<Need>& need) {
      if (need) {
        blocked.needs.push_back(*need);
      }
      one_is_met = one_is_met || !need;
    };
    const Requests& requests = process.requests;
    for (const RequestId id : requests.ids()) {
      if (requests.reported_in[id] == call.id &&
          requests.traits[id].kind != RequestKind::collective) {
        add(need_of(blocked, id));
      }
    }
    for (const CollectiveId id : process.collectives.ids()) {
      const RequestId request = process.collectives.request[id];
      if (completing_call(process, id) == call.id) {
        if (request.valid() && has_completed(requests, request)) {
          add(std::nullopt);
        } else {
          std::ranges::for_each(needs_of(call.rank, id), add);
        }
      }
    }
    for (const Probe& probe : process.probes) {
      if (probe.call == call.id) {
        add(need_of_message(
            blocked, {.peer = probe.peer, .tag = probe.tag, .communicator = probe.communicator}));
      }
    }
    const Links& links = context_.dependencies(call.rank).links();
    for (const LinkId id : links_of(links, call.id)) {
      // A library may let an origin go on before its target has posted.
      const Link& link = links[id];
      const bool closes = link.kind == Link::Kind::complete;
      if (link.kind <= Link::Kind::complete && !link.peer.valid() &&
          ((closes && shown_.of(link.peer.call.rank)) || has_waited(blocked))) {
        add(Need{.what = closes ? Awaited::complete : Awaited::post,
                 .peer = link.peer.call.rank,
                 .communicator = link.context});
      }
    }
    if (one_is_met && !blocked.needs_all) {
      blocked.needs.clear();
    }
    return blocked;
  }

  std::optional<Need> need_of(const BlockedCall& blocked, RequestId id) const {
    const Rank rank = blocked.call.rank;
    const Requests& requests = trace_.ranks[rank].requests;
    const RequestTraits traits = requests.traits[id];
    if (has_completed(requests, id) || context_.matching.partner[rank][id].valid() ||
        traits.kind == RequestKind::other) {
      return std::nullopt;
    }
    Need need{.peer = requests.peer[id],
              .tag = requests.tag[id],
              .communicator = requests.communicator[id],
              .request = id};
    if (traits.kind == RequestKind::receive) {
      return need_of_message(blocked, need);
    }
    need.what = Awaited::receive;
    const bool must_wait = context_.matching.eager_limit.needs_its_receive(requests, id);
    const bool blocks = traits.mode != SendMode::buffered && need.peer.valid() &&
                        ((must_wait && shown_.of(need.peer)) || has_waited(blocked));
    return blocks ? std::optional(need) : std::nullopt;
  }

  std::optional<Need> need_of_message(const BlockedCall& blocked, const Need& need) const {
    const bool known = need.communicator.valid() && (shown_.of(need.peer) || has_waited(blocked));
    return known ? std::optional(need) : std::nullopt;
  }

  /// One for each source of a neighbourhood collective, where they are known.
  std::vector<Need> needs_of(Rank rank, CollectiveId id) const {
    const Process& process = trace_.ranks[rank];
    std::vector<Need> needs;
    if (process.collectives.shape[id] == CollectiveShape::neighbourhood) {
      for (const Rank source : neighbours_of(process, id, context_.matching.eager_limit).sources) {
        Need& need = needs.emplace_back(need_of(rank, id));
        need.peer = source;
        need.is_neighbour = true;
      }
    }
    return needs.empty() ? std::vector{need_of(rank, id)} : needs;
  }

  /// Its peer is the root, for a collective that the root alone holds up.
  Need need_of(Rank rank, CollectiveId id) const {
    const Collectives& rows = trace_.ranks[rank].collectives;
    const CollectiveShape shape = rows.shape[id];
    return {.what = Awaited::collective,
            .peer = shape == CollectiveShape::one_to_all ? rows.root[id] : Rank(),
            .communicator = rows.communicator[id],
            .request = rows.request[id],
            .operation = context_.matching.key_of(context_.matching.operation[rank][id]),
            .any_absent = !needs_all_members(rows, id, rank)};
  }

  const Context& context_;
  const Trace& trace_;
  const PostingsShown& shown_;
};

}  // namespace

std::vector<BlockedCall> last_calls_of(const Context& context, const PostingsShown& shown,
                                       Rank rank) {
  return OwnNeeds(context, shown).last_calls_of(rank);
}

}  // namespace landfall::analysis::findings
