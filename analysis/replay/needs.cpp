#include "analysis/replay/needs.hpp"

#include <algorithm>
#include <bit>

#include "analysis/matching/needs.hpp"
#include "analysis/matching/neighbours.hpp"
#include "analysis/replay/thread_needs.hpp"
#include "analysis/wait_states/blocking_sends.hpp"
#include "analysis/wait_states/stalls.hpp"

namespace landfall::analysis::replay {
namespace {

using namespace model;

/// A library need not synchronise these. Where it let a rank go early, the need is dropped.
bool is_on_window_or_file(CollectiveShape shape) {
  return shape == CollectiveShape::window || shape == CollectiveShape::file;
}

/// Asks a rank for the call that it entered at a time, or with which it entered a collective.
using WhichCall = std::variant<Time, OperationKey>;

PeerCall find_call(const Trace& trace, const Matching& matching, Rank rank,
                   const WhichCall& which) {
  if (const OperationKey* key = std::get_if<OperationKey>(&which)) {
    return entry_into(trace, matching, rank, *key);
  }
  const CallId call = call_entered_at(trace.ranks[rank], std::get<Time>(which));
  return call.valid() ? as_peer_call(trace, {rank, call}) : PeerCall();
}

struct NeedsInput {
  const Trace& trace;
  const Analysis& analysis;
  const Graph& graph;
  std::optional<Unbuffered> unbuffered;
  std::optional<BlockingSends> sends;  ///< Set exactly if `unbuffered` is not.
  Column<Rank, std::uint8_t> has_one_thread;
};

class NeedsOfRank {
 public:
  NeedsOfRank(const NeedsInput& input, Rank rank, Peers<WhichCall, PeerCall>& peers)
      : in_(input),
        process_(input.trace.ranks[rank]),
        dependencies_(input.trace, input.analysis.matching, rank),
        working_(input.analysis.efficiency.ranks[rank].working),
        rank_(rank),
        peers_(peers) {
    working_.end = std::min(working_.end, input.unbuffered ? input.unbuffered->until : never);
  }

  std::vector<Need> find() && {
    needs_.reserve(process_.requests.size() + process_.collectives.size());
    for (const auto add : {&NeedsOfRank::add_messages, &NeedsOfRank::add_collectives,
                           &NeedsOfRank::add_links, &NeedsOfRank::add_observed_waits}) {
      const auto sorted = std::ssize(needs_);
      (this->*add)();
      const auto more = needs_.begin() + sorted;
      if (!std::is_sorted(more, needs_.end(), by_call)) {
        std::stable_sort(more, needs_.end(), by_call);
      }
      std::inplace_merge(needs_.begin(), more, needs_.end(), by_call);
    }
    std::size_t kept = 0;
    for (const Need& need : needs_) {
      if (!is_absorbed(need, std::span(needs_).first(kept))) {
        needs_[kept++] = need;
      }
    }
    needs_.resize(kept);
    if (!in_.unbuffered && process_.has_several_threads_in_mpi()) {
      add_waits_for_threads(in_.trace, rank_, working_, needs_);
    }
    return {needs_.begin(), needs_.end()};
  }

 private:
  static bool by_call(const Need& a, const Need& b) { return a.call < b.call; }

  /// Merges `need` into one of the last few `others` of the same call, if it can: of two calls of
  /// one peer's thread, only the later is needed.
  bool is_absorbed(const Need& need, std::span<Need> others) const {
    constexpr std::size_t most_looked_at = 8;
    others = others.last(std::min(others.size(), most_looked_at));
    for (auto other = others.rbegin(); other != others.rend() && other->call == need.call;
         ++other) {
      if (other->peer == need.peer && other->kind == need.kind && need.peer.valid() &&
          (other->index == need.index || in_.has_one_thread[need.peer] != 0)) {
        other->index = std::max(other->index, need.index);
        return true;
      }
    }
    return false;
  }

  [[gnu::flatten]] void add_messages() {
    const Requests& requests = process_.requests;
    for (const RequestId id : requests.ids()) {
      const RequestTraits traits = requests.traits[id];
      if (process_.posted(id) > working_.end) {
        break;
      }
      if (traits.outcome != Outcome::reported) {
        continue;
      }
      if (traits.kind == RequestKind::receive) {
        add(requests.reported_in[id], Need::Kind::data, dependencies_.entry_of(id));
      } else if (!in_.sends) {
        if (PeerCall peer = dependencies_.entry_of(id); traits.mode != SendMode::buffered) {
          peer.entered = {};
          add(requests.reported_in[id], Need::Kind::receive, peer);
        }
      } else if (in_.sends->would_block(requests, id)) {
        if (const PeerCall peer = dependencies_.entry_of(id);
            peer.entered <= requests.completed[id]) {
          add(requests.reported_in[id], Need::Kind::receive, peer);
        }
      }
    }
  }

  void add_collectives() {
    const Collectives& rows = process_.collectives;
    for (const CollectiveId id : rows.ids()) {
      const CallId call = completing_call(process_, id);
      const OperationId operation = dependencies_.operation(id);
      const CollectiveShape shape = rows.shape[id];
      const bool is_root = rows.root[id] == rank_;
      if (shape == CollectiveShape::neighbourhood) {
        Neighbours needed = neighbours_of(process_, id, dependencies_.eager_limit());
        needed.destinations = std::move(needed.large_destinations);
        for (const Rank peer : needed.all()) {
          add(call, Need::Kind::data, ask(peer, in_.analysis.matching.key_of(operation)));
        }
      } else if ((shape == CollectiveShape::one_to_all && !is_root) ||
                 needs_all_members(rows, id, rank_) || is_on_window_or_file(shape)) {
        const auto levels = std::bit_width(size_of(in_.trace, rows.communicator[id]) - 1);
        add({.call = call,
             .index = operation.index(),
             .source = Need::Source::join,
             .hops = static_cast<std::uint8_t>(levels)},
            in_.graph.joins[operation].measured);
      }
    }
  }

  void add_links() {
    for (const Link& link : dependencies_.links()) {
      if (link.kind <= Link::Kind::lock) {
        add(link.call, Need::Kind::data, link.peer);
      }
    }
  }

  /// The rules do not give every wait: a probe waits too, and so may the root of a broadcast.
  void add_observed_waits() {
    for (const WaitState& state : in_.analysis.split.wait_states[rank_]) {
      const PeerCall peer =
          is_wait_for_peer(state.reason) ? peer_of(dependencies_, state) : PeerCall();
      if (state.reason == Reason::stalled && peer.valid()) {
        add(state.call, Need::Kind::progress, ask(peer.call.rank, state.range.end));
      } else if (peer.valid() && !is_given_by_its_join(state)) {
        const bool is_send = state.reason == Reason::late_receiver && !state.is_link;
        add(state.call, is_send ? Need::Kind::receive : Need::Kind::data, peer);
      }
    }
  }

  bool is_given_by_its_join(const WaitState& wait) const {
    if (wait.reason != Reason::late_arrival) {
      return false;
    }
    const CollectiveShape shape = process_.collectives.shape[wait.collective()];
    return (shape == CollectiveShape::barrier || shape == CollectiveShape::all_to_all) &&
           in_.graph.joins[dependencies_.operation(wait.collective())].measured == wait.range.end;
  }

  PeerCall ask(Rank peer, const WhichCall& which) {
    return peer.index() < in_.trace.ranks.size() ? peers_.ask(peer, which).value_or(PeerCall())
                                                 : PeerCall();
  }

  void add(CallId call, Need::Kind kind, const PeerCall& peer) {
    if (peer.valid()) {
      const bool is_local = in_.trace.is_local(peer.call.rank);
      add({call, peer.call.rank, peer.call.id.index(), kind,
           is_local ? Need::Source::local_call : Need::Source::remote_call},
          peer.entered);
    }
  }

  /// A need that was met only after its call had returned did not hold that call up, and is
  /// dropped.
  void add(const Need& need, Time met) {
    if (need.call.valid() && process_.calls.enter[need.call] >= working_.begin &&
        process_.calls.leave[need.call] <= working_.end && met <= process_.calls.leave[need.call] &&
        !is_absorbed(need, needs_)) {
      needs_.emplace_back() = need;
    }
  }

  const NeedsInput& in_;
  const Process& process_;
  Dependencies dependencies_;
  TimeRange working_;
  Rank rank_;
  Peers<WhichCall, PeerCall>& peers_;
  std::vector<Need> needs_;
};

}  // namespace

bool counts_for_join(const Collectives& rows, CollectiveId id, Rank rank) {
  return needs_all_members(rows, id, rows.root[id]) || is_on_window_or_file(rows.shape[id]) ||
         (rows.shape[id] == CollectiveShape::one_to_all && rows.root[id] == rank);
}

Column<Rank, std::vector<Need>> find_needs(const Trace& trace, const Analysis& analysis,
                                           const Graph& graph, std::optional<Unbuffered> unbuffered,
                                           const Progress& progress,
                                           const shards::Exchange& exchange) {
  NeedsInput input{trace, analysis, graph, unbuffered};
  if (!unbuffered) {
    input.sends.emplace(trace, analysis.matching, exchange);
  }
  for (const Process& process : trace.ranks) {
    input.has_one_thread.push_back(process.has_several_threads_in_mpi() ? 0 : 1);
  }
  shards::share_by_rank(exchange, trace, input.has_one_thread);
  return for_each_rank_asking<WhichCall>(
      trace, exchange, progress, replaying,
      [&](Rank rank, const WhichCall& which) {
        return find_call(trace, analysis.matching, rank, which);
      },
      [&](Rank rank, Peers<WhichCall, PeerCall>& peers) {
        return NeedsOfRank(input, rank, peers).find();
      });
}

}  // namespace landfall::analysis::replay
