// The time that the tracer itself took from a thread: its pauses, and its measured cost of each
// call.
#pragma once

#include "model/process.hpp"

namespace landfall::analysis {

struct TracerTime {
  model::Duration pauses{};
  model::Duration calls{};
  model::Duration polls{};   ///< The folded ones.
  model::Duration inside{};  ///< The part of those two that lies within the calls' recorded times.

  model::Duration total() const { return pauses + calls + polls; }
  model::Duration outside() const { return calls + polls - inside; }
  /// Its calls and polls cannot have cost more than the time that there was in and outside MPI.
  void limit_to(model::Duration in_mpi, model::Duration outside_mpi);
  TracerTime& operator+=(const TracerTime& other);
};

TracerTime tracer_time(const model::Process& process, const model::Thread& thread,
                       model::TimeRange range);

/// The tracer's part of `time`, which the thread spent outside MPI between two of its calls, or
/// between the polls of a fold if the two are the same. Its cost is taken to be spread evenly
/// there.
model::Duration tracers_part(const model::Process& process, const model::Thread& thread,
                             model::CallId before, model::CallId after, model::Duration time);

}  // namespace landfall::analysis
