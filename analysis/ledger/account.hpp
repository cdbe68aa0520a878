// The time for which a job held its cores, from MPI_Init to MPI_Finalize, each moment booked once.
//
// Every rank holds its cores for the whole run: see cores.hpp. A thread beyond those holds one more
// while it is awake. It takes one pass over the calls and the samples.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "analysis/files/file_work.hpp"
#include "analysis/statistics/efficiency.hpp"
#include "analysis/threads/cores.hpp"
#include "analysis/wait_states/time_split.hpp"

namespace landfall::analysis::ledger {

enum class Heading : std::uint8_t {
  computing,    ///< Outside MPI, and none of the others.
  files,        ///< In MPI's file calls, apart from waiting for other ranks; or a FileWork.
  moving_data,  ///< The own work of all other calls, and the time sampled in MPI's bindings.
  waiting,      ///< For a peer (in a call, in an empty probe, asleep between two polls) or a GPU.
  /// Any other sleep, a wait for threads, a core without a thread, and the time for which a rank is
  /// still in MPI_Init or already in MPI_Finalize.
  idle,
  without_cpu,  ///< In the run queue, in MPI or outside it.
  tracer,
  unknown,  ///< Not on record, or in a call whose peers the trace does not show.
};

inline constexpr std::array headings{Heading::computing, Heading::files,  Heading::moving_data,
                                     Heading::waiting,   Heading::idle,   Heading::without_cpu,
                                     Heading::tracer,    Heading::unknown};

/// Times summed over cores. None is negative.
struct Account {
  std::array<model::Duration, headings.size()> times{};
  /// The part of `waiting` and `idle` that threads slept outside MPI, which the efficiencies count
  /// as computing.
  model::Duration asleep{};
  model::Duration naps{};        ///< The part of that between two polls.
  model::Duration for_device{};  ///< The part of `waiting` that is in a GPU's driver.
  /// The part of `files` that threads in MPI have outside it.
  model::Duration files_outside_mpi{};
  /// The part of all headings that is on cores beside those of the threads that call MPI.
  model::Duration further_cores{};

  model::Duration& operator[](Heading heading) { return times[static_cast<std::size_t>(heading)]; }
  model::Duration operator[](Heading heading) const {
    return times[static_cast<std::size_t>(heading)];
  }
  model::Duration held() const;
  model::Duration of_ranks() const { return held() - further_cores; }
  double share_of(Heading heading) const;
  Account& operator+=(const Account& other);
};

/// Of each selected rank of all shards, over `efficiency.working`. Collective.
model::Column<model::Rank, Account> book_time(const model::Trace& trace, const TimeSplit& split,
                                              const Efficiency& efficiency,
                                              const model::Column<model::Rank, RankCores>& cores,
                                              const FileWorks& file_works,
                                              const model::Progress& progress = {},
                                              const shards::Exchange& exchange = {});
Account sum_of_accounts(const model::Column<model::Rank, Account>& accounts);

/// The heading that costs most, apart from computing, unknown time and the tracer's, which an
/// untraced run does not have.
struct Loss {
  Heading heading = Heading::waiting;
  double share = 0;  ///< Of the time held.
  /// How much shorter the run could be without it, and without the waiting that it may cause.
  model::Duration bound{};
};

Loss largest_loss(const Account& account, const Efficiency& efficiency);

}  // namespace landfall::analysis::ledger
