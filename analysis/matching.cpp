// MPI delivers in order on each channel, so its n-th send pairs with its n-th receive. Each rank
// sorts its own sends and receives by channel; each receiver then merges its list with its peers'.
#include "analysis/matching.hpp"

#include <algorithm>
#include <tuple>

#include "analysis/matching_order.hpp"
#include "analysis/parallel.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// What names a channel between two given ranks.
using Envelope = std::pair<CommunicatorId, std::uint32_t>;

bool by_channel(const Skipped& a, const Skipped& b) {
  return std::tie(a.peer, a.communicator, a.tag) < std::tie(b.peer, b.communicator, b.tag);
}

/// One rank's sends, or its receives, ordered by peer, envelope and time of posting.
struct Side {
  const Process* process = nullptr;
  std::vector<RequestId> ids;
  std::vector<Skipped> skipped;

  Rank peer(RequestId id) const { return process->requests.peer[id]; }

  Envelope envelope(RequestId id) const {
    return {process->requests.communicator[id],
            static_cast<std::uint32_t>(process->requests.tag[id])};
  }

  std::span<const RequestId> with(Rank rank) const {
    const auto first =
        std::partition_point(ids.begin(), ids.end(), [&](RequestId id) { return peer(id) < rank; });
    return {first,
            std::partition_point(first, ids.end(), [&](RequestId id) { return peer(id) == rank; })};
  }

  /// Of the channel that `id` is on.
  std::span<const Skipped> skipped_beside(RequestId id) const {
    const Skipped channel{.communicator = process->requests.communicator[id],
                          .peer = peer(id),
                          .tag = process->requests.tag[id]};
    const auto found = std::equal_range(skipped.begin(), skipped.end(), channel, by_channel);
    return {found.first, found.second};
  }
};

bool has_channel(const Trace& trace, const Requests& requests, RequestId id) {
  const bool any_tag_received = requests.tag[id] == any_tag &&
                                requests.traits[id].kind == RequestKind::receive &&
                                requests.traits[id].outcome != Outcome::reported;
  return requests.peer[id].index() < trace.ranks.size() && requests.communicator[id].valid() &&
         !any_tag_received;
}

Side side_of(const Trace& trace, const Process& process, RequestKind kind) {
  const Requests& requests = process.requests;
  const auto takes_part = [&](RequestId id) {
    return requests.traits[id].kind == kind && requests.traits[id].outcome != Outcome::cancelled &&
           has_channel(trace, requests, id);
  };
  Side side{.process = &process};
  side.ids.reserve(requests.size() / 2);
  for (const RequestId id : requests.ids()) {
    if (takes_part(id)) {
      side.ids.push_back(id);
    }
  }
  sort_stably(side.ids, [&](RequestId id) { return side.envelope(id).second; });
  sort_stably(side.ids, [&](RequestId id) { return requests.communicator[id].index(); });
  sort_stably(side.ids, [&](RequestId id) { return requests.peer[id].index(); });

  std::copy_if(process.skipped.begin(), process.skipped.end(), std::back_inserter(side.skipped),
               [kind](const Skipped& entry) { return entry.kind == kind; });
  std::stable_sort(side.skipped.begin(), side.skipped.end(), by_channel);
  return side;
}

/// Walks one side's rows for one peer, and knows the channel and place of the row that it is on.
class Cursor {
 public:
  Cursor(const Side& side, std::span<const RequestId> rows) : side_(side), rows_(rows) {
    arrive(true);
  }

  bool done() const { return rows_.empty(); }
  RequestId id() const { return rows_.front(); }
  const std::pair<Envelope, std::uint64_t>& position() const { return position_; }

  void advance() {
    rows_ = rows_.subspan(1);
    arrive(false);
  }

 private:
  void arrive(bool first) {
    if (done()) {
      return;
    }
    const Envelope envelope = side_.envelope(id());
    if (first || envelope != position_.first) {
      places_ = Places(side_.skipped_beside(id()));
    }
    position_ = {envelope, places_.next([this] { return side_.process->posted(id()); })};
  }

  const Side& side_;
  std::span<const RequestId> rows_;
  Places places_{{}};
  std::pair<Envelope, std::uint64_t> position_;
};

/// Writes only this receiver's rows and those of the sends to it, so receivers run in parallel.
void pair_up(Rank receiver, const Side& receives, const Column<Rank, Side>& sends,
             Matching& matching) {
  for (std::size_t first = 0; first < receives.ids.size();) {
    const Rank sender = receives.peer(receives.ids[first]);
    const std::span<const RequestId> rows = receives.with(sender);
    first += rows.size();
    Cursor receive(receives, rows);
    Cursor send(sends[sender], sends[sender].with(receiver));
    while (!receive.done() && !send.done()) {
      const auto order = send.position() <=> receive.position();
      if (order == 0) {
        matching.partner[receiver][receive.id()] = send.id();
        matching.partner[sender][send.id()] = receive.id();
      }
      if (order <= 0) {
        send.advance();
      }
      if (order >= 0) {
        receive.advance();
      }
    }
  }
}

/// Whether an operation that the trace lacks on this process really did not take place.
bool is_whole(const Trace& trace, const Process& process) {
  const bool cut = trace.loaded.begin > Time::zero() || trace.loaded.end < trace.duration;
  return !cut && process.selected && process.ending != Ending::stopped &&
         process.ending != Ending::missing && process.recording_off.empty() &&
         process.skipped.empty();
}

/// Whether some receive took a message without the trace saying which.
bool received_blindly(const Trace& trace, const Process& process) {
  const Requests& requests = process.requests;
  for (const RequestId id : requests.ids()) {
    if (requests.traits[id].kind == RequestKind::receive && has_received(requests.traits[id]) &&
        !has_channel(trace, requests, id) && requests.traits[id].outcome != Outcome::reported) {
      return true;
    }
  }
  return false;
}

/// Decides, for a send or receive without a partner, whether the program or the record lacks it.
class Gaps {
 public:
  Gaps(const Trace& trace, const Progress& progress) : trace_(trace), blind_(trace.ranks.size()) {
    for_each_rank(trace, progress, "Checking receives", [&](Rank rank) {
      blind_[rank] = received_blindly(trace, trace.ranks[rank]) ? 1 : 0;
    });
    all_whole_ = std::all_of(trace.ranks.begin(), trace.ranks.end(),
                             [&](const Process& process) { return is_whole(trace, process); });
  }

  bool hide_partner_of(const Requests& requests, RequestId id) const {
    const RequestTraits traits = requests.traits[id];
    const Rank peer = requests.peer[id];
    const bool received = traits.kind == RequestKind::receive && has_received(traits);
    if (!has_channel(trace_, requests, id)) {
      return traits.kind == RequestKind::send || received || !all_whole_;
    }
    if (!is_whole(trace_, trace_.ranks[peer])) {
      return true;
    }
    // The journals of a running job are read one after another, so a send can be too new.
    return traits.kind == RequestKind::send
               ? blind_[peer] != 0
               : received && trace_.ranks[peer].ending == Ending::running;
  }

 private:
  const Trace& trace_;
  Column<Rank, std::uint8_t> blind_;
  bool all_whole_ = true;
};

MessageCounts count_messages(const Trace& trace, const Matching& matching, const Gaps& gaps,
                             Rank rank) {
  MessageCounts counts;
  const Requests& requests = trace.ranks[rank].requests;
  for (const RequestId id : requests.ids()) {
    const RequestTraits traits = requests.traits[id];
    const bool receive = traits.kind == RequestKind::receive;
    if ((!receive && traits.kind != RequestKind::send) || traits.outcome == Outcome::cancelled) {
      continue;
    }
    const RequestRef partner = matching.partner_of(trace, {rank, id});
    if (!partner.valid()) {
      std::uint64_t& unmatched = receive ? counts.unmatched_receives : counts.unmatched_sends;
      ++(gaps.hide_partner_of(requests, id) ? counts.beyond_the_record : unmatched);
    } else if (receive && has_received(traits)) {
      ++counts.matched;
      counts.bytes += matching.bytes_received(trace, {rank, id});
      const bool backwards = traits.outcome != Outcome::freed &&
                             requests.completed[id] < trace.ranks[partner.rank].posted(partner.id);
      counts.received_before_sent += backwards ? 1 : 0;
    } else if (receive) {
      counts.beyond_the_record += 2;  // Both sides of a message that was still on its way.
    }
  }
  return counts;
}

void add(MessageCounts& sum, const MessageCounts& counts) {
  sum.matched += counts.matched;
  sum.bytes += counts.bytes;
  sum.unmatched_sends += counts.unmatched_sends;
  sum.unmatched_receives += counts.unmatched_receives;
  sum.received_before_sent += counts.received_before_sent;
  sum.beyond_the_record += counts.beyond_the_record;
}

}  // namespace

Matching match(const Trace& trace, const Progress& progress) {
  Matching matching;
  matching.partner.resize(trace.ranks.size());
  Column<Rank, Side> sends(trace.ranks.size());
  for_each_rank(trace, progress, "Ordering sends", [&](Rank rank) {
    const Process& process = trace.ranks[rank];
    matching.partner[rank].resize(process.requests.size());
    sends[rank] = side_of(trace, process, RequestKind::send);
  });
  for_each_rank(trace, progress, "Matching messages", [&](Rank rank) {
    pair_up(rank, side_of(trace, trace.ranks[rank], RequestKind::receive), sends, matching);
  });
  sends.clear();

  const Gaps gaps(trace, progress);
  Column<Rank, MessageCounts> counts(trace.ranks.size());
  for_each_rank(trace, progress, "Counting messages",
                [&](Rank rank) { counts[rank] = count_messages(trace, matching, gaps, rank); });
  for (const MessageCounts& of_rank : counts) {
    add(matching.counts, of_rank);
  }
  match_collectives(trace, progress, matching);
  return matching;
}

}  // namespace landfall::analysis
