// placement: with consecutive ranks on each host, over a quarter of the bytes between hosts would
// stay within one. No other order of the ranks is tried.
#include <map>
#include <mutex>

#include "analysis/findings/detectors.hpp"
#include "analysis/findings/network/transfer_excess.hpp"
#include "analysis/ledger/rank_sets.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// Bytes that leave their hosts.
struct Crossing {
  std::uint64_t as_placed = 0;
  std::uint64_t if_consecutive = 0;
  std::uint64_t all = 0;

  Crossing& operator+=(const Crossing& more) {
    return *this = {as_placed + more.as_placed, if_consecutive + more.if_consecutive,
                    all + more.all};
  }
};

/// The hosts that the ranks would have if each host took its number of them in turn.
Column<Rank, HostId> consecutive_hosts(const Trace& trace) {
  std::vector<std::vector<Rank>> by_host = ledger::ranks_by_host(trace);
  std::ranges::sort(by_host);
  Column<Rank, HostId> hosts;
  for (const std::vector<Rank>& ranks : by_host) {
    for (const Rank rank : ranks) {
      hosts.push_back(host_of(trace, rank));
    }
  }
  return hosts;
}

Crossing crossing_of(const Trace& trace, const Column<Rank, HostId>& consecutive, Rank rank) {
  const auto to_peer = [&](Rank peer, std::uint64_t bytes) {
    return peer.index() < trace.ranks.size()
               ? Crossing{host_of(trace, peer) != host_of(trace, rank) ? bytes : 0,
                          consecutive[peer] != consecutive[rank] ? bytes : 0, bytes}
               : Crossing();
  };
  Crossing sum;
  const Process& process = trace.ranks[rank];
  for (const RequestId id : process.requests.ids()) {
    if (process.requests.traits[id].kind == RequestKind::send) {
      sum += to_peer(process.requests.peer[id], process.requests.bytes[id]);
    }
  }
  std::map<GroupId, std::uint64_t> shared_out;
  const Collectives& rows = process.collectives;
  for (const CollectiveId id : rows.ids()) {
    if (rows.shares[id] != Shares::unknown && rows.communicator[id].valid()) {
      shared_out[trace.definitions.communicators[rows.communicator[id]].group] +=
          rows.bytes_sent[id];
    }
  }
  shared_out.erase(GroupId());
  for (const auto& [group, bytes] : shared_out) {
    const std::vector<Rank>& members = trace.definitions.groups[group];
    for (const Rank member : members) {
      sum += to_peer(member, bytes / members.size());
    }
  }
  return sum;
}

}  // namespace

std::vector<Finding> find_scattered_placement(Context& context, const CallCosts& costs) {
  const Trace& trace = context.trace;
  const Column<Rank, HostId> consecutive = consecutive_hosts(trace);
  const auto stays = [&](Rank rank) { return consecutive[rank] == host_of(trace, rank); };
  const IdRange<Rank> all = trace.ranks.ids();
  bool moves = false;
  for (const Rank rank : consecutive.size() == all.size() ? all : IdRange<Rank>()) {
    moves = moves || !stays(rank);
  }
  if (!moves) {
    return {};
  }
  Crossing crossing;
  std::mutex mutex;
  for_each_rank(trace, context.progress, looking_for_findings, [&](Rank rank) {
    const Crossing own = crossing_of(trace, consecutive, rank);
    const std::lock_guard lock(mutex);
    crossing += own;
  });
  crossing = context.exchange.sum(crossing);
  if (is_most(crossing.if_consecutive, crossing.as_placed)) {
    return {};
  }
  // Large transfers get shorter by the share of the bytes that no longer cross the links. A small
  // transfer's time is latency, which stays.
  const double less =
      1 - static_cast<double>(crossing.if_consecutive) / static_cast<double>(crossing.as_placed);
  const auto of_message = [&](RequestRef request) {
    const Requests& requests = trace.ranks[request.rank].requests;
    return requests.bytes[request.id] > small_bytes &&
                   host_of(trace, requests.peer[request.id]) != host_of(trace, request.rank)
               ? less
               : 0;
  };
  const auto of_collective = [&](CollectiveRef part) {
    const Collectives& rows = trace.ranks[part.rank].collectives;
    return rows.shares[part.id] != Shares::unknown && rows.bytes_sent[part.id] > small_bytes ? less
                                                                                             : 0;
  };
  std::optional<Finding> finding = report_if_worthwhile(
      context, tally_transfers(context, costs, of_message, of_collective), Kind::placement);
  if (!finding) {
    return {};
  }
  finding->figures = ScatteredPlacement{crossing.all, crossing.as_placed, crossing.if_consecutive};
  return {*std::move(finding)};
}

}  // namespace landfall::analysis::findings
