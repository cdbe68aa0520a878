// Decides whether a message waited for its peer to come back into MPI.
#pragma once

#include <span>
#include <vector>

#include "analysis/matching.hpp"
#include "analysis/transport.hpp"

namespace landfall::analysis {

/// When no thread of `process` was in MPI or in the tracer, within `window`. Where a thread made
/// hundreds of calls in the window, only its end is looked at.
std::vector<model::TimeRange> absences(const model::Process& process, model::TimeRange window);

/// The stretches of `window` in which `request` was stalled, in order. The window begins when both
/// sides had posted and ends with the completion. `neighbours` are the other requests that the
/// waiting call dealt with, whose completions can show that data was moving after all.
std::vector<model::TimeRange> find_stalls(const model::Trace& trace, const Matching& matching,
                                          const Transport& transport, model::RequestRef request,
                                          model::TimeRange window,
                                          std::span<const model::RequestId> neighbours);

/// A shorter wait for a message is latency.
inline constexpr model::Duration shortest_stall = std::chrono::microseconds(100);

}  // namespace landfall::analysis
