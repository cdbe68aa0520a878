// Which receive took the message that a probe found.
#pragma once

#include <algorithm>

#include "analysis/effort.hpp"
#include "model/process.hpp"

namespace landfall::analysis {

/// Invalid if none follows the probe closely.
inline model::RequestId receive_after(const model::Process& process, const model::Probe& probe) {
  const model::Requests& requests = process.requests;
  const model::Time entered = process.calls.enter[probe.call];
  const auto first =
      std::partition_point(requests.posted_in.begin(), requests.posted_in.end(),
                           [&](model::CallId call) { return process.calls.enter[call] < entered; });
  const auto begin = static_cast<std::size_t>(first - requests.posted_in.begin());
  const std::size_t end = std::min(begin + short_search, requests.size());
  for (const model::RequestId id :
       model::IdRange<model::RequestId>{model::RequestId(begin), model::RequestId(end)}) {
    if (requests.traits[id].kind == model::RequestKind::receive &&
        requests.peer[id] == probe.peer && requests.tag[id] == probe.tag &&
        requests.communicator[id] == probe.communicator) {
      return id;
    }
  }
  return {};
}

}  // namespace landfall::analysis
