// What the matching of messages and of collectives share: MPI's order within a channel.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "analysis/matching/matching.hpp"

namespace landfall::analysis {

/// A stable radix sort by a 32-bit key, with one pass for each byte in which the keys differ.
template <class Item, class Key>
void sort_stably(std::vector<Item>& items, Key key_of) {
  std::uint32_t varying_bits = 0;
  for (const Item& item : items) {
    varying_bits |= key_of(item) ^ key_of(items.front());
  }
  std::vector<Item> sorted(varying_bits == 0 ? 0 : items.size());
  for (unsigned shift = 0; shift < 32; shift += 8) {
    if (((varying_bits >> shift) & 0xffU) == 0) {
      continue;
    }
    std::array<std::uint32_t, 256> next{};
    for (const Item& item : items) {
      ++next[(key_of(item) >> shift) & 0xffU];
    }
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::uint32_t{0});
    for (const Item& item : items) {
      sorted[next[(key_of(item) >> shift) & 0xffU]++] = item;
    }
    items.swap(sorted);
  }
}

/// Numbers the operations of one channel, leaving room for those that have no rows.
class Places {
 public:
  /// `skipped` is that channel's, in order of time.
  explicit Places(std::span<const model::Skipped> skipped) : skipped_(skipped) {}

  /// The place of the channel's next row. `posted` is called only if its time matters.
  template <class Posted>
  std::uint64_t next(Posted posted) {
    while (!skipped_.empty() && skipped_.front().time <= posted()) {
      place_ += skipped_.front().count;
      skipped_ = skipped_.subspan(1);
    }
    return place_++;
  }

 private:
  std::span<const model::Skipped> skipped_;
  std::uint64_t place_ = 0;
};

/// Whether the trace says which channel a send or receive is on.
[[gnu::always_inline]] inline bool has_channel(const model::Trace& trace,
                                               const model::Requests& requests,
                                               model::RequestId id) {
  const bool any_tag_received = requests.tag[id] == model::any_tag &&
                                requests.traits[id].kind == model::RequestKind::receive &&
                                requests.traits[id].outcome != model::Outcome::reported;
  return requests.peer[id].index() < trace.ranks.size() && requests.communicator[id].valid() &&
         !any_tag_received;
}

/// For each local rank, in order, the sends that were too long for their receives.
using TruncatedSends = RequestsByRank;

/// Fills `partner`, `remote` and `unpaired`.
TruncatedSends match_messages(const model::Trace& trace, const model::Progress& progress,
                              const shards::Exchange& exchange, Matching& matching);

/// The last step of match_messages: unpairs the messages that may be paired wrongly, and those of
/// the receives in `doubtful`. Collective.
void unpair_doubtful(const model::Trace& trace, const model::Progress& progress,
                     const shards::Exchange& exchange, RequestsByRank doubtful, Matching& matching);

/// Fills `operation`, `first_member`, `members`, `first_keys` and `shared`.
void match_collectives(const model::Trace& trace, const model::Progress& progress,
                       const shards::Exchange& exchange, Matching& matching);

}  // namespace landfall::analysis
