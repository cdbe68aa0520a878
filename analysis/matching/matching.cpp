#include "analysis/matching/matching.hpp"

#include <algorithm>
#include <stdexcept>

#include "analysis/matching/dependencies.hpp"
#include "analysis/matching/links.hpp"
#include "analysis/matching/needs.hpp"
#include "analysis/matching/neighbours.hpp"
#include "analysis/matching/order.hpp"
#include "analysis/parallel.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// Whether some receive took a message without the trace saying which.
bool has_receive_without_channel(const Trace& trace, const Process& process) {
  const Requests& requests = process.requests;
  for (const RequestId id : requests.ids()) {
    if (requests.traits[id].outcome != Outcome::reported &&
        requests.traits[id].kind == RequestKind::receive && has_received(requests.traits[id]) &&
        !has_channel(trace, requests, id)) {
      return true;
    }
  }
  return false;
}

/// Decides whether a send or receive without a partner really had none, or the partner was only not
/// recorded.
class MissingPartners {
 public:
  MissingPartners(const Trace& trace, const Progress& progress, const shards::Exchange& exchange)
      : trace_(trace), lacks_channels_(trace.ranks.size()) {
    for_each_rank(trace, progress, "Checking receives", [&](Rank rank) {
      lacks_channels_[rank] = has_receive_without_channel(trace, trace.ranks[rank]) ? 1 : 0;
    });
    shards::share_by_rank(exchange, trace, lacks_channels_);
    for (const Rank rank : trace.ranks.ids()) {
      whole_.push_back(trace.coverage(rank).is_whole() && !trace.uncounted.contains(rank) &&
                       trace.ranks[rank].ending != Ending::running);
      all_whole_ = all_whole_ && whole_.back();
    }
  }

  bool may_be_unrecorded(const Requests& requests, RequestId id) const {
    const RequestTraits traits = requests.traits[id];
    const Rank peer = requests.peer[id];
    const bool received = traits.kind == RequestKind::receive && has_received(traits);
    if (!has_channel(trace_, requests, id)) {
      return traits.kind == RequestKind::send || received || !all_whole_;
    }
    return !whole_[peer.index()] ||
           (traits.kind == RequestKind::send && lacks_channels_[peer] != 0);
  }

 private:
  const Trace& trace_;
  Column<Rank, std::uint8_t> lacks_channels_;
  /// By rank. False for a running one, which may yet post the other side.
  std::vector<bool> whole_;
  bool all_whole_ = true;
};

[[gnu::flatten]] MessageCounts count_messages(const Trace& trace, const Matching& matching,
                                              const MissingPartners& missing,
                                              std::span<const RequestId> truncated, Rank rank) {
  MessageCounts counts;
  for (const Skipped& entry : trace.ranks[rank].skipped) {
    counts.truncated += entry.truncated ? entry.count : 0;
  }
  const Requests& requests = trace.ranks[rank].requests;
  const Dependencies dependencies(trace, matching, rank);
  for (const RequestId id : requests.ids()) {
    const RequestTraits traits = requests.traits[id];
    const bool receive = traits.kind == RequestKind::receive;
    if ((!receive && traits.kind != RequestKind::send) || traits.outcome == Outcome::cancelled ||
        std::binary_search(truncated.begin(), truncated.end(), id)) {
      continue;
    }
    if (matching.is_unpaired({rank, id})) {
      ++counts.unpaired;
    } else if (!matching.partner[rank][id].valid()) {
      std::uint64_t& unmatched = receive ? counts.unmatched_receives : counts.unmatched_sends;
      ++(missing.may_be_unrecorded(requests, id) ? counts.beyond_the_record : unmatched);
    } else if (receive && has_received(traits)) {
      ++counts.matched;
      counts.bytes += dependencies.bytes_received(id);
      const bool backwards = traits.outcome != Outcome::freed &&
                             !trace.share_a_clock(rank, requests.peer[id]) &&
                             requests.completed[id] < dependencies.entry_of(id).entered;
      counts.received_before_sent += backwards ? 1 : 0;
    } else if (receive) {
      counts.beyond_the_record += 2;  // Both sides of a message that was still on its way.
    }
  }
  return counts;
}

MessageCounts count_messages(const Trace& trace, const Matching& matching,
                             const TruncatedSends& truncated, const Progress& progress,
                             const shards::Exchange& exchange) {
  const MissingPartners missing(trace, progress, exchange);
  Column<Rank, MessageCounts> counts(trace.ranks.size());
  for_each_rank(trace, progress, "Counting messages", [&](Rank rank) {
    counts[rank] = count_messages(trace, matching, missing, truncated[rank], rank);
  });
  MessageCounts sum;
  for (const MessageCounts& of_rank : counts) {
    sum += of_rank;
  }
  return exchange.sum(sum);
}

void check_shard(const Trace& trace, const shards::Exchange& exchange) {
  const Sharding& sharding = trace.sharding;
  const bool fits = sharding.own == exchange.own() &&
                    (exchange.is_alone() || sharding.of_rank.size() == trace.ranks.size()) &&
                    std::all_of(sharding.of_rank.begin(), sharding.of_rank.end(),
                                [&](ShardId shard) { return exchange.shards().contains(shard); });
  if (!fits) {
    throw std::logic_error("the trace was divided for another exchange");
  }
}

}  // namespace

MessageCounts& MessageCounts::operator+=(const MessageCounts& other) {
  matched += other.matched;
  bytes += other.bytes;
  unmatched_sends += other.unmatched_sends;
  unmatched_receives += other.unmatched_receives;
  received_before_sent += other.received_before_sent;
  beyond_the_record += other.beyond_the_record;
  truncated += other.truncated;
  unpaired += other.unpaired;
  return *this;
}

OperationKey Matching::key_of(OperationId id) const {
  auto [first, key] = *std::prev(std::partition_point(
      first_keys.begin(), first_keys.end(), [id](const auto& run) { return run.first <= id; }));
  key.place += id.index() - first.index();
  return key;
}

OperationId Matching::operation_at(const OperationKey& key) const {
  const auto after = std::partition_point(first_keys.begin(), first_keys.end(),
                                          [&](const auto& run) { return run.second <= key; });
  if (after == first_keys.begin()) {
    return {};
  }
  const auto& [first, first_key] = *std::prev(after);
  const std::size_t count =
      (after == first_keys.end() ? operations().last : after->first).index() - first.index();
  const bool is_in_run = first_key.communicator == key.communicator &&
                         first_key.owner == key.owner && key.place - first_key.place < count;
  return is_in_run ? OperationId(first.index() + (key.place - first_key.place)) : OperationId();
}

std::uint64_t Matching::bytes_of_partner(const Trace& trace, RequestRef request) const {
  const RequestRef other = partner_of(trace, request);
  if (!other.valid()) {
    return 0;
  }
  if (trace.is_local(other.rank)) {
    return trace.ranks[other.rank].requests.bytes[other.id];
  }
  const auto found = remote[request.rank].bytes.find(request.id);
  return found != remote[request.rank].bytes.end() ? found->second : 0;
}

void match_operations(const Trace& trace, const Progress& progress,
                      const shards::Exchange& exchange, Matching& matching) {
  match_collectives(trace, progress, exchange, matching);
  matching.arrivals = find_arrivals(trace, matching, exchange);
  await_neighbours(trace, exchange, matching);
}

Matching match(const Trace& trace, const Progress& progress, const shards::Exchange& exchange) {
  check_shard(trace, exchange);
  Matching matching{.eager_limit = EagerLimit(trace)};
  const TruncatedSends truncated = match_messages(trace, progress, exchange, matching);
  matching.counts = count_messages(trace, matching, truncated, progress, exchange);
  match_operations(trace, progress, exchange, matching);
  matching.links = find_links(trace, matching, progress, exchange);
  return matching;
}

}  // namespace landfall::analysis
