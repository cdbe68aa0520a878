#include "analysis/wait_states/blocking_sends.hpp"

#include <bit>
#include <mutex>

#include "analysis/assumptions.hpp"
#include "analysis/matching/dependencies.hpp"
#include "analysis/parallel.hpp"
#include "analysis/rates.hpp"
#include "shards/sums.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

std::vector<std::int64_t> votes_of(const Process& process, const Dependencies& dependencies) {
  const Requests& requests = process.requests;
  std::vector<std::int64_t> votes(bit_widths);
  for (const RequestId id : requests.ids()) {
    const RequestTraits traits = requests.traits[id];
    if (traits.kind != RequestKind::send || traits.mode != SendMode::standard ||
        !(traits.blocking || traits.timing == Timing::exact)) {
      continue;
    }
    const PeerCall receive = dependencies.entry_of(id);
    // A receive that comes just after the send proves nothing: an eager send may outlast it too.
    if (receive.valid() && receive.entered - process.posted(id) > longest_latency) {
      votes.at(std::bit_width(requests.bytes[id])) +=
          receive.entered <= requests.completed[id] ? 1 : -1;
    }
  }
  return votes;
}

}  // namespace

BlockingSends::BlockingSends(const Trace& trace, const Matching& matching,
                             const shards::Exchange& exchange)
    : eager_limit_(matching.eager_limit), votes_(bit_widths) {
  std::mutex mutex;
  for_each_rank(trace, {}, {}, [&](Rank rank) {
    const std::vector<std::int64_t> votes = votes_of(trace.ranks[rank], {trace, matching, rank});
    const std::lock_guard lock(mutex);
    shards::add_each(votes_, votes);
  });
  votes_ = shards::sum_each(exchange, std::move(votes_));
}

bool BlockingSends::would_block(const Requests& requests, RequestId send) const {
  const std::int64_t votes = requests.traits[send].mode == SendMode::standard
                                 ? votes_.at(std::bit_width(requests.bytes[send]))
                                 : 0;
  return votes != 0 ? votes > 0 : eager_limit_.needs_its_receive(requests, send);
}

}  // namespace landfall::analysis
