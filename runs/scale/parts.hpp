// Divides the length of a run into parts, each of which goes with the number of ranks in its own
// way.
//
// The parts follow the critical path: the computing of an ordinary rank, what the path computes
// beyond that, the code that ranks run in turn, the transfers, and the files. Times are in seconds.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runs/scale/study.hpp"

namespace landfall::runs::scale {

/// The point-to-point messages, or the calls of one collective. Figures are the mean rank's.
struct Transfers {
  double seconds = 0;
  /// What the critical path spends beyond that, as on the busiest link or while a pipeline fills.
  double excess = 0;
  double operations = 0;
  double bytes = 0;
};

/// An MPI call, or the computing between two calls that one function makes.
struct CodePlace {
  std::vector<std::string> callers;
  std::string call;
  std::string next_call;  ///< Empty for the call itself.

  bool is_in_mpi() const { return next_call.empty(); }
  friend auto operator<=>(const CodePlace&, const CodePlace&) = default;
};

/// Figures are summed over ranks, and leave out waiting.
struct CodeTotals {
  double seconds = 0;
  double on_critical_path = 0;
  double operations = 0;
  double bytes = 0;
};

/// A rank that exchanges far more messages than the others: a master, or the root of a funnel.
struct Hub {
  /// What it does like any other rank. Zero for a master.
  double ordinary_work = 0;
  /// What it does for the others while they are still at work, and so off the critical path.
  double hidden_service = 0;
  double bytes = 0;
};

/// The point-to-point traffic, apart from a hub's.
struct NetworkLoad {
  double bytes_on_busiest_link = 0;  ///< Into one host, or out of it.
  double ranks_per_host = 1;
  std::map<std::uint64_t, double> bytes_by_distance;  ///< Between the two ranks' numbers.
  /// Most data flows one way through the ranks, as in a wavefront.
  bool is_pipeline = false;
};

struct RunParts {
  double ranks = 0;
  // With `turns` and `transfers`, these three add up to the size's time.
  double computing = 0;  ///< An ordinary rank's, or the busiest one's if that is always the same.
  double imbalance = 0;
  double files = 0;
  /// The code that few ranks run at a time.
  std::map<CodePlace, CodeTotals> turns;
  /// By the collective's name. The empty name, which is always there, stands for the messages.
  std::map<std::string, Transfers> transfers;

  /// For each rank that computes clearly longer than the median rank, by how much.
  std::vector<double> outliers;
  std::optional<Hub> hub;
  NetworkLoad network;

  /// The turns and the collectives. They hold up all ranks, so a hub's service cannot overlap them.
  double exclusive() const;
};

/// One for each size. Which code runs in turn, and whether there is a hub, is decided by the
/// largest.
std::vector<RunParts> divide_into_parts(std::span<const Size> sizes);

}  // namespace landfall::runs::scale
