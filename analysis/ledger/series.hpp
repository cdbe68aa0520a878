// A rank's stretches, sorted into series of like ones.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "analysis/code/stretches.hpp"
#include "analysis/statistics/efficiency.hpp"
#include "analysis/wait_states/cpu_waits.hpp"

namespace landfall::analysis::ledger {

/// The time between two calls of a rank's main thread.
struct Stretch {
  model::CallId next;
  model::Duration time{};  ///< Less the tracer's pauses and the waits for a CPU.
};

/// Between MPI_Init and MPI_Finalize, in order. The gaps between the polls of one wait are left
/// out.
std::map<StretchEnds, std::vector<Stretch>> main_stretches(const model::Trace& trace,
                                                           const Efficiency& efficiency,
                                                           const CpuWaits& cpu, model::Rank rank);

/// The stretches between the same two calls. A step may pass that place several times, with other
/// work each time. So the stretches form rounds, and each is compared only with those at its own
/// position in a round.
class Series {
 public:
  /// `stretches` must outlive it.
  Series(std::span<const Stretch> stretches, std::size_t steps);

  std::size_t rounds() const { return (stretches_.size() + period_ - 1) / period_; }
  std::size_t round_of(std::size_t position) const { return position / period_; }
  /// The median of a stretch and its like in the rounds around it. That follows a trend or a
  /// lasting change, but no single pause.
  model::Duration usual_at(std::size_t position) const;

 private:
  std::span<const Stretch> stretches_;
  std::size_t period_;
};

}  // namespace landfall::analysis::ledger
