#include "analysis/hangs/standstill.hpp"

#include <algorithm>
#include <string>

#include "analysis/matching/dependencies.hpp"
#include "analysis/matching/outsiders.hpp"
#include "analysis/rates.hpp"
#include "analysis/wait_states/arrivals.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// In bytes a second: a rank's share of a link of 1 Gbit/s, with a thousand ranks behind it.
constexpr double slowest_healthy_rate = 100e3;

/// What one rank is waiting for.
class RankAtStandstill {
 public:
  RankAtStandstill(const Trace& trace, const Matching& matching, const Outsiders& outsiders,
                   Rank rank)
      : trace_(trace),
        matching_(matching),
        rank_(rank),
        process_(trace.ranks[rank]),
        dependencies_(trace, matching, rank),
        outsiders_(outsiders) {
    for (const Thread& thread : process_.threads) {
      if (!thread.calls.empty()) {
        add_last_call(thread.calls.last.previous());
      }
    }
    for (const RequestId id : process_.requests.ids()) {
      if (is_awaited(id)) {
        add_request(id);
      }
    }
    for (const CollectiveId id : process_.collectives.ids()) {
      const RequestId request = process_.collectives.request[id];
      if (request.valid() ? is_awaited(request) : is_unfinished(process_.collectives.call[id])) {
        add_collective(id);
      }
    }
    for (const Probe& probe : process_.probes) {
      is_open_ended_ |= is_unfinished(probe.call) && may_be_outside(probe.peer, probe.communicator);
    }
    for (const Access& access : process_.accesses) {
      bytes_ += is_unfinished(access.ended_in) ? access.bytes() : 0;
    }
  }

  Duration longest_healthy_time() const {
    return is_open_ended_ ? Duration::max() : time_to_move(bytes_, slowest_healthy_rate);
  }

 private:
  const Region& region_of(CallId call) const {
    return trace_.definitions.regions[process_.calls.region[call]];
  }
  bool is_unfinished(CallId call) const { return call.valid() && process_.is_unfinished(call); }
  bool may_be_outside(Rank peer, CommunicatorId communicator) const {
    return !peer.valid() && outsiders_.may_be_in(communicator);
  }

  /// The trace does not say which requests an empty poll was given, so it may be any open one.
  bool is_awaited(RequestId id) const {
    return !has_completed(process_.requests, id) &&
           (polls_ || is_unfinished(process_.requests.reported_in[id]));
  }

  void add_last_call(CallId call) {
    const Region& region = region_of(call);
    if (is_poll(region)) {
      polls_ = true;
      is_open_ended_ |= region.role == CallRole::poll_probe && outsiders_.exist();
    } else if (is_unfinished(call)) {
      is_open_ended_ |= !waits_only_for_ranks(call, region);
    }
  }

  bool waits_only_for_ranks(CallId call, const Region& region) const {
    switch (region.role) {
      case CallRole::file:
        return false;
      case CallRole::collective_file:
        return std::ranges::count(process_.collectives.call, call) > 0;
      case CallRole::wait_all:
      case CallRole::wait_any:
        // A generalized request has no row, and the program itself completes it.
        return std::ranges::count(process_.requests.reported_in, call) > 0;
      case CallRole::other: {
        const std::string name = plain_name(region.name);
        return name.find("buffer") != std::string::npos || name == "abort";
      }
      default:
        return !deals_with_outsiders(region) ||
               (!outsiders_.exist() && plain_name(region.name) == "comm_disconnect");
    }
  }

  void add_request(RequestId id) {
    const Requests& requests = process_.requests;
    if (requests.traits[id].kind == RequestKind::other) {
      is_open_ended_ |= is_file(region_of(requests.posted_in[id]).role);
    } else if (requests.traits[id].kind != RequestKind::collective) {
      is_open_ended_ |= may_be_outside(requests.peer[id], requests.communicator[id]);
      if (const RequestRef partner = dependencies_.partner(id); partner.valid()) {
        bytes_ +=
            std::max(requests.bytes[id], trace_.ranks[partner.rank].requests.bytes[partner.id]);
      } else if (matching_.is_unpaired({rank_, id})) {
        bytes_ += requests.bytes[id];  // It may well have its other side.
      }
    }
  }

  void add_collective(CollectiveId id) {
    const Collectives& rows = process_.collectives;
    const std::string name = plain_name(region_of(rows.call[id]).name);
    const bool reduces =
        name.find("reduce") != std::string::npos || name.find("scan") != std::string::npos;
    const bool has_all =
        dependencies_.attendance(id).members >= size_of(trace_, rows.communicator[id]);
    const bool takes_any_time =
        rows.shape[id] == CollectiveShape::file || (reduces && trace_.run.has_own_reductions);
    is_open_ended_ |= outsiders_.may_be_in(rows.communicator[id]) || (has_all && takes_any_time);
    bytes_ += has_all ? std::max(rows.bytes_sent[id], rows.bytes_received[id]) : 0;
  }

  const Trace& trace_;
  const Matching& matching_;
  Rank rank_;
  const Process& process_;
  Dependencies dependencies_;
  const Outsiders& outsiders_;
  bool polls_ = false;
  bool is_open_ended_ = false;
  std::uint64_t bytes_ = 0;
};

}  // namespace

Duration longest_healthy_standstill(const Trace& trace, const Analysis& analysis) {
  const auto deadlock =
      std::ranges::find(analysis.findings, findings::Kind::deadlock, &findings::Finding::kind);
  const Outsiders outsiders(trace.definitions);
  Duration longest{};
  for (const Rank rank : trace.ranks.ids()) {
    const bool is_deadlocked =
        deadlock != analysis.findings.end() && std::ranges::binary_search(deadlock->ranks, rank);
    if (!is_deadlocked && trace.ranks[rank].ending != Ending::killed) {
      longest = std::max(
          longest,
          RankAtStandstill(trace, analysis.matching, outsiders, rank).longest_healthy_time());
    }
  }
  return longest;
}

}  // namespace landfall::analysis
