// How a rank's threads share its work, by their samples.
//
// A worker's stack ends at the runtime, and does not say who wanted the work. But the main thread
// runs the same outlined functions, with their callers. So the workers' time in each goes to those
// callers, in proportion to the main thread's.
#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "analysis/code/profile.hpp"

namespace landfall::analysis {

/// The main thread and those that an OpenMP runtime has started. 1 without any.
std::uint32_t team_size(const model::Definitions& definitions, const model::Process& process);

/// Whether the sample is of a thread that waits for another of its process.
bool waits_for_threads(const model::Definitions& definitions, const model::Sample& sample);

/// The main thread's stack without the parallel region that it is in, if it is in one.
model::PathId team_caller(const model::Definitions& definitions, model::PathId stack);

/// What all threads did while the main thread was in one function: one that opens parallel regions
/// or waits for threads, or else one that it ran alone.
struct TeamPart {
  model::SiteId function;
  model::Duration main_at_work{};
  model::Duration main_waiting{};  ///< For the other threads.
  model::Duration others_at_work{};
  // The parts of `main_at_work` and `others_at_work` that are in the stacks which Team's
  // `is_chosen` picks.
  model::Duration main_chosen{};
  model::Duration others_chosen{};

  /// For how long it ran, apart from any sleep that was no wait for threads.
  model::Duration length() const { return main_at_work + main_waiting; }
  TeamPart& operator+=(const TeamPart& more);
};

class Team {
 public:
  using Choice = std::function<bool(model::PathId)>;

  /// Time without a CPU counts as what its thread did otherwise.
  Team(const model::Definitions& definitions, const model::Process& process, model::TimeRange range,
       const Choice& is_chosen = {});

  const std::map<OccupationKey, TeamPart>& parts() const { return parts_; }
  /// For a sample of the main thread; null if it is in no part.
  const TeamPart* part_of(const model::Sample& sample) const;
  /// The workers that were at work for at least `trifling_share` of the range.
  std::size_t busy_workers() const { return busy_workers_; }

 private:
  const model::Definitions& definitions_;
  std::map<OccupationKey, TeamPart> parts_;
  std::map<model::PathId, const TeamPart*> by_stack_;
  std::size_t busy_workers_ = 0;
};

}  // namespace landfall::analysis
