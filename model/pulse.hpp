// What the ranks of a running job have done since it was last looked at.
#pragma once

#include <cstdint>

#include "model/ids.hpp"
#include "model/time.hpp"

namespace landfall::model {

struct RankPulse {
  /// Of the threads that may still call MPI, the one whose state is listed first gives the rank's.
  enum class State : std::uint8_t {
    unknown,  ///< Its journal cannot be read from here, or it no longer records.
    moving,
    outside_mpi,
    in_file_call,    ///< It waits for a file system, and not for another rank.
    beside_threads,  ///< It waits in MPI, but has threads outside it that may be at work.
    polling,         ///< Its polls find nothing.
    blocked,
    finalizing,
    ended,
  };

  State state = State::unknown;
  Duration for_at_least{};  ///< Time in this state, where polling and blocked count as one.
  bool may_be_stale = false;
  double calls_per_second = 0;
  double share_in_mpi = 0;  ///< Of the thread that has most.

  bool is_stuck() const { return state == State::polling || state == State::blocked; }
};

using Pulse = Column<Rank, RankPulse>;

}  // namespace landfall::model
