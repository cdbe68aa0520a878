// The POP efficiencies of a run, and the overlap of messages with computing that it achieved.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/matching/matching.hpp"
#include "analysis/statistics/tracer_time.hpp"

namespace landfall::analysis {

/// Fractions from 0 to 1, where parallel = load_balance x communication.
struct PopEfficiencies {
  double parallel = 1;       ///< Mean time computing / the run's length.
  double load_balance = 1;   ///< Mean / greatest time computing.
  double communication = 1;  ///< Greatest time computing / the run's length.
};

/// Large nonblocking sends and receives whose completion time is known.
struct Overlap {
  std::uint64_t bytes = 0;
  /// A lower bound on the bytes that moved while their rank computed. A request counts if it
  /// completed outside MPI, if its receiver had it while the sender was outside, or if the call
  /// that completed it was too short to have copied it. Merely being outstanding is no overlap.
  std::uint64_t overlapped_bytes = 0;

  /// Empty when there is no such request.
  std::optional<double> achieved() const;
  Overlap& operator+=(const Overlap& other);
};

struct RankTime {
  /// From the return of MPI_Init to the entry of MPI_Finalize, as far as that is recorded.
  model::TimeRange working;
  /// Within `working`, on the main thread. The tracer's time and the time
  /// with recording off are in neither.
  model::Duration computing{};
  model::Duration in_mpi{};
  TracerTime tracer;
};

struct Efficiency {
  model::Column<model::Rank, RankTime> ranks;  ///< All zero for a rank that has no calls.
  model::TimeRange working;                    ///< Spans the working ranges of all ranks.
  std::optional<PopEfficiencies> pop;          ///< Empty when no rank has any working time.
  /// The run's length on an ideal network, over its real one. With `serialisation`, it multiplies
  /// to the communication efficiency.
  double transfer = 1;
  Overlap overlap;
  /// Dead ranks that may have spent much more time, computing or waiting, than their records show.
  std::vector<model::Rank> unrecorded_ends;

  /// `pop`, if it can be stated as the run's.
  std::optional<PopEfficiencies> of_the_run() const {
    return unrecorded_ends.empty() ? pop : std::nullopt;
  }
  /// The greatest time computing, over the run's length on an ideal network.
  double serialisation() const { return pop && transfer > 0 ? pop->communication / transfer : 1; }
};

/// Only the ranges, which need no matching. Collective.
Efficiency find_working_ranges(const model::Trace& trace, const model::Progress& progress,
                               const shards::Exchange& exchange);
/// Collective. The result is that of all shards. `transfer` is left to a replay.
Efficiency measure_efficiency(const model::Trace& trace, const Matching& matching,
                              const model::Progress& progress = {},
                              const shards::Exchange& exchange = {});

/// From the return of MPI_Init to the entry of MPI_Finalize, as far as that is loaded.
model::TimeRange working_range(const model::Trace& trace, const model::Process& process);

/// Each rank's times within a part of the run. Collective.
model::Column<model::Rank, RankTime> times_within(const model::Trace& trace,
                                                  const Efficiency& whole, model::TimeRange part,
                                                  const model::Progress& progress,
                                                  const shards::Exchange& exchange);

/// Empty when none of the ranks has any working time.
std::optional<PopEfficiencies> pop_of(std::span<const RankTime> ranks);

}  // namespace landfall::analysis
