// Where in the code a run's time went, by its summary. Code goes by the short names of functions,
// which stay the same from one build, and one number of ranks, to the next.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "runs/document.hpp"

namespace landfall::runs {

/// Calls of one MPI function. Times are summed over ranks.
struct CallTimes {
  std::string call;
  std::vector<std::string> callers;  ///< Outermost first; empty for all calls of the function.
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  model::Duration total{};
  // These two are parts of `total`.
  model::Duration moving_data{};
  model::Duration files{};
};

/// The time that the critical path spends in one call path.
struct CriticalCall {
  std::string call;
  std::vector<std::string> callers;
  model::Duration time{};
};

/// The computing between two MPI calls that one function makes.
struct Stretch {
  std::string from_call;
  std::string to_call;
  std::vector<std::string> callers;
  std::uint64_t count = 0;  ///< Zero on the critical path, which does not say.
  model::Duration time{};
};

struct RankTotals {
  std::uint64_t rank = 0;
  std::string host;  ///< Empty where the trace does not say.
  model::Duration computing{};
  model::Duration moving_data{};
  model::Duration on_critical_path{};
  // Sent and received.
  double messages = 0;
  double bytes = 0;
};

/// The point-to-point traffic from one rank to another.
struct PairTraffic {
  std::uint64_t sender = 0;
  std::uint64_t receiver = 0;
  double bytes = 0;
};

using TimeByFunction = std::map<std::string, model::Duration>;

/// It leaves out MPI_Init and MPI_Finalize.
struct Breakdown {
  std::vector<CallTimes> calls;  ///< One for each MPI function.
  std::vector<CallTimes> paths;
  std::uint64_t messages = 0;
  std::uint64_t message_bytes = 0;
  TimeByFunction sampled;          ///< Outside MPI, summed over ranks. Empty without samples.
  TimeByFunction file_calls;       ///< Outside MPI, by their callers.
  std::vector<Stretch> stretches;  ///< Summed over ranks.
  std::vector<RankTotals> ranks;
  std::vector<PairTraffic> matrix;  ///< Empty if it has `most_matrix_rows` or more.

  model::Duration critical_length{};
  std::vector<CriticalCall> critical_calls;
  std::vector<Stretch> critical_stretches;
  model::Duration critical_outside_mpi{};
  TimeByFunction critical_sampled;  ///< Only the costliest few.
  /// The function whose computing made other ranks wait longest; empty if none is known.
  std::string most_awaited;
};

/// `document` must have been read with `members_in_detail`.
Breakdown read_breakdown(const Document& document);

}  // namespace landfall::runs
