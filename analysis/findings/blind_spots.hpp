// What a trace cannot show. The summary lists these, so that a user does not take the lack of a
// finding for the lack of a fault.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "model/requests.hpp"

namespace landfall::analysis::findings {

/// The job did not finish, and some of its ranks or its end are not loaded.
struct PartOfUnfinishedJob {};

/// Ranks are deadlocked unless a thread that is outside MPI calls it, and one may.
struct BlockedBesideThreads {
  std::vector<model::Rank> ranks;
  std::vector<model::Rank> with_threads;  ///< Those of `ranks` that have such threads.
};

/// The record ends in waits for ranks whose own records had stopped.
struct WaitForDeadRanks {
  /// What is known of the first to stop.
  enum class Fate : std::uint8_t { ended, ended_or_hung, ended_or_running };

  std::vector<model::Rank> dead;
  std::vector<model::Rank> waiting;
  model::Rank first;
  model::Time last_seen{};  ///< Of `first`.
  Fate fate = Fate::ended;
  model::Duration longest_wait{};
};

/// See Efficiency::unrecorded_ends.
struct UnrecordedEnds {
  std::vector<model::Rank> ranks;
  model::Time first{};  ///< All is on record until then.
};

struct CoarseTiming {
  model::Timing timing = model::Timing::reported;
};

/// Much time went to calls of which the trace does not say whom they depend on.
struct UnknownPeers {
  model::Duration time{};
};

struct NoSchedulerSamples {};

/// Ranks waited for a CPU although the job had one for each.
struct CpusTakenByOthers {
  std::vector<model::Rank> ranks;
  double share_of_time = 0;
};

using BlindSpot =
    std::variant<PartOfUnfinishedJob, BlockedBesideThreads, WaitForDeadRanks, UnrecordedEnds,
                 CoarseTiming, UnknownPeers, NoSchedulerSamples, CpusTakenByOthers>;

}  // namespace landfall::analysis::findings
