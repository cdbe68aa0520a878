// The n-th access epoch of an origin to a target meets the target's n-th exposure to that origin.
#include <algorithm>

#include "analysis/matching/links.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// An epoch, as its own rank knows it.
struct EpochKey {
  CommunicatorId window;
  AccessKind kind = AccessKind::access_epoch;
  Rank peer;
  std::uint64_t place = 0;

  friend auto operator<=>(const EpochKey&, const EpochKey&) = default;
};

bool has_counterpart(const Access& access) {
  return is_epoch(access.kind) && !is_lock(access.kind) && access.peer.valid();
}

/// One rank's epochs, to be found by their keys.
class EpochIndex {
 public:
  explicit EpochIndex(const Accesses& accesses) {
    for (const Access& access : accesses) {
      if (has_counterpart(access)) {
        epochs_.push_back(&access);
      }
    }
    std::ranges::sort(epochs_, {}, key_of);
  }

  /// The call that the peer needs: the Win_post of an exposure, the Win_complete of an access.
  CallId needed_call(const EpochKey& key) const {
    const auto found = std::ranges::lower_bound(epochs_, key, {}, key_of);
    if (found == epochs_.end() || key_of(*found) != key) {
      return {};
    }
    return key.kind == AccessKind::exposure_epoch ? (*found)->begun_in : (*found)->ended_in;
  }

 private:
  static EpochKey key_of(const Access* epoch) {
    return {epoch->context, epoch->kind, epoch->peer, epoch->place};
  }

  std::vector<const Access*> epochs_;
};

/// Epochs are paired by counting, which takes all of both ranks' epochs.
bool can_be_paired(const Trace& trace, Rank rank, Rank peer) {
  return trace.ranks[peer].selected && trace.ranks[peer].ending != Ending::missing &&
         !trace.coverage(rank).gaps.recording_off && !trace.coverage(peer).gaps.recording_off;
}

/// The call of `epoch` that waited for the peer's call, or that would have if the peer had come
/// later.
CallId dependent_call(const Trace& trace, Rank rank, const Access& epoch, const PeerCall& peer) {
  if (epoch.kind == AccessKind::exposure_epoch) {
    return epoch.ended_in;
  }
  const Time until = peer.valid() ? peer.entered : trace.ranks[rank].recorded.end;
  const CallId waiting = call_of_epoch_at(trace, rank, epoch, until);
  return waiting.valid() ? waiting : epoch.ended_in;
}

void add_link(const Trace& trace, Rank rank, const Access& epoch, PeerCall peer, Links& links) {
  const CallId call = dependent_call(trace, rank, epoch, peer);
  if (!call.valid()) {
    return;
  }
  peer.call.rank = epoch.peer;
  links.push_back({call,
                   epoch.kind == AccessKind::access_epoch ? Link::Kind::post : Link::Kind::complete,
                   {Time::zero(), peer.valid() ? peer.entered : never},
                   peer,
                   epoch.context});
}

}  // namespace

void link_epochs(const Trace& trace, const shards::Exchange& exchange, LinksByRank& links) {
  std::vector<shards::Addressed<EpochKey>> questions;
  std::vector<std::pair<Rank, const Access*>> askers;
  Column<Rank, EpochIndex> indices;
  for (const Rank rank : trace.ranks.ids()) {
    indices.emplace_back(trace.ranks[rank].accesses);
    for (const Access& epoch : trace.ranks[rank].accesses) {
      if (!has_counterpart(epoch)) {
        continue;
      }
      if (!can_be_paired(trace, rank, epoch.peer)) {
        for (const CallId call : {epoch.begun_in, epoch.ended_in}) {
          if (call.valid()) {
            links[rank].push_back({.call = call});
          }
        }
        continue;
      }
      const AccessKind other_side = epoch.kind == AccessKind::access_epoch
                                        ? AccessKind::exposure_epoch
                                        : AccessKind::access_epoch;
      questions.emplace_back(epoch.peer, EpochKey{epoch.context, other_side, rank, epoch.place});
      askers.emplace_back(rank, &epoch);
    }
  }
  const std::vector<PeerCall> answers =
      shards::ask(exchange, trace, questions, [&](Rank rank, const EpochKey& key) {
        const CallId call = indices[rank].needed_call(key);
        return call.valid() ? as_peer_call(trace, {rank, call}) : PeerCall();
      });
  for (std::size_t at = 0; at < answers.size(); ++at) {
    const auto [rank, epoch] = askers[at];
    add_link(trace, rank, *epoch, answers[at], links[rank]);
  }
}

}  // namespace landfall::analysis
