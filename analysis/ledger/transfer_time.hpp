// How long one message was on its way, where the trace shows that.
#pragma once

#include <optional>

#include "analysis/analysis.hpp"

namespace landfall::analysis::ledger {

/// For the receive of a message that was reported. Its time counts from when it could start. It
/// tells nothing of the network, and is empty, unless its receiver spent most of that time on it,
/// and not on something else or on a later peer.
inline std::optional<model::Duration> transfer_time(const model::Trace& trace,
                                                    const Analysis& analysis,
                                                    model::RequestRef receive) {
  const model::Process& process = trace.ranks[receive.rank];
  const model::Requests& requests = process.requests;
  const model::RequestId id = receive.id;
  const Dependencies dependencies(trace, analysis.matching, receive.rank);
  const model::CallId call = requests.reported_in[id];
  const model::Time start = dependencies.eager_limit().is_exceeded_by(requests.bytes[id])
                                ? dependencies.both_posted(id)
                                : dependencies.entry_of(id).entered;
  const model::Duration time =
      requests.completed[id] - start + trace.clock_error_between(receive.rank, requests.peer[id]);
  const Parts parts = analysis.split.parts_of(trace, {receive.rank, call});
  const model::Duration attended =
      requests.traits[id].timing == model::Timing::exact
          ? requests.completed[id] - process.calls.enter[call] - parts.stalled
          : parts.own_work + parts.other_messages;
  return time > model::Duration::zero() && 2 * attended >= time ? std::optional(time)
                                                                : std::nullopt;
}

}  // namespace landfall::analysis::ledger
