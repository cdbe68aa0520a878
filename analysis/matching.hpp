// Pairs each send with its receive, and gathers the ranks' parts of each collective.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/progress.hpp"
#include "model/trace.hpp"

namespace landfall::analysis {

/// One collective operation, on all of its ranks.
using InstanceId = model::Id<struct InstanceTag>;

struct MessageCounts {
  std::uint64_t matched = 0;
  std::uint64_t bytes = 0;
  std::uint64_t unmatched_sends = 0;
  std::uint64_t unmatched_receives = 0;
  std::uint64_t received_before_sent = 0;
  /// Sends and receives whose other side lies where nothing was recorded or loaded. No fault.
  std::uint64_t beyond_the_record = 0;
};

/// Whether a receive has taken its message, or will without the program ever asking.
constexpr bool has_received(model::RequestTraits traits) {
  return traits.outcome == model::Outcome::reported || traits.outcome == model::Outcome::freed ||
         (traits.outcome == model::Outcome::pending && traits.timing != model::Timing::reported);
}

struct Matching {
  /// For each request, the other side, on the request's peer; invalid if there is none. A pending
  /// receive with a definite envelope has the send that MPI's order gives it, though the pair
  /// counts as a message only once the receive has completed.
  model::Column<model::Rank, model::Column<model::RequestId, model::RequestId>> partner;
  model::Column<model::Rank, model::Column<model::CollectiveId, InstanceId>> instance;
  /// Instance i owns members[first_member[i]] up to members[first_member[i + 1]].
  std::vector<std::size_t> first_member{0};
  std::vector<model::CollectiveRef> members;
  MessageCounts counts;

  model::RequestRef partner_of(const model::Trace& trace, model::RequestRef request) const {
    return {trace.ranks[request.rank].requests.peer[request.id], partner[request.rank][request.id]};
  }

  /// Whether `request` is the receiving end of a message: each message has exactly one.
  bool is_message(const model::Trace& trace, model::RequestRef request) const {
    const model::RequestTraits traits = trace.ranks[request.rank].requests.traits[request.id];
    return traits.kind == model::RequestKind::receive && has_received(traits) &&
           partner[request.rank][request.id].valid();
  }

  /// The size of a receive's message: the send's, where the receive does not know it.
  std::uint64_t bytes_received(const model::Trace& trace, model::RequestRef receive) const {
    const std::uint64_t bytes = trace.ranks[receive.rank].requests.bytes[receive.id];
    const model::RequestRef send = partner_of(trace, receive);
    return bytes == 0 && send.valid() ? trace.ranks[send.rank].requests.bytes[send.id] : bytes;
  }

  model::IdRange<InstanceId> instances() const {
    return {InstanceId(0), InstanceId(first_member.size() - 1)};
  }

  /// In rank order. Fewer than the communicator has if some never arrived or were not recorded.
  std::span<const model::CollectiveRef> members_of(InstanceId id) const {
    return {members.data() + first_member[id.index()],
            members.data() + first_member[id.next().index()]};
  }
};

Matching match(const model::Trace& trace, const model::Progress& progress = {});

}  // namespace landfall::analysis
