// The time for which a job held its cores, from MPI_Init to MPI_Finalize, each moment booked once.
//
// Every rank holds a core for the whole run, and one more for each further thread from that
// thread's first MPI call to its last, unless it sleeps. It takes one pass over the calls.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "analysis/statistics/efficiency.hpp"
#include "analysis/wait_states/time_split.hpp"

namespace landfall::analysis::ledger {

enum class Heading : std::uint8_t {
  computing,    ///< Outside MPI, and none of the others.
  files,        ///< In MPI's file calls, apart from waiting for other ranks.
  moving_data,  ///< The own work of all other calls.
  waiting,      ///< For a peer: in a call, in an empty probe, or asleep between two polls.
  idle,         ///< Any other sleep, and the time before a rank starts or after it has finished.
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

  model::Duration& operator[](Heading heading) { return times[static_cast<std::size_t>(heading)]; }
  model::Duration operator[](Heading heading) const {
    return times[static_cast<std::size_t>(heading)];
  }
  model::Duration held() const;
  double share_of(Heading heading) const;
  Account& operator+=(const Account& other);
};

/// Of the selected ranks, over `efficiency.working`. Collective: the result covers all shards.
Account book_time(const model::Trace& trace, const TimeSplit& split, const Efficiency& efficiency,
                  const model::Progress& progress = {}, const shards::Exchange& exchange = {});

/// The heading that costs most, apart from computing and unknown time.
struct Loss {
  Heading heading = Heading::waiting;
  double share = 0;  ///< Of the time held.
  /// How much shorter the run could be without it, and without the waiting that it may cause.
  model::Duration bound{};
};

Loss largest_loss(const Account& account, const Efficiency& efficiency);

}  // namespace landfall::analysis::ledger
