// Runs of one program on several numbers of ranks: how well it scales, what limits it, and what
// other numbers of ranks would take.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runs/breakdown.hpp"
#include "runs/summary.hpp"

namespace landfall::runs::scale {

struct Run {
  Summary summary;
  Breakdown breakdown;

  /// How many cores it held. Empty if its summary has no ledger.
  std::optional<double> cores() const;
};

enum class Problem : std::uint8_t {
  fixed,    ///< The ranks divide it: strong scaling.
  growing,  ///< Each rank has the same share at any size: weak scaling.
};

/// The runs on one number of ranks.
struct Size {
  std::size_t ranks = 0;
  std::vector<Run> runs;  ///< The fastest first.

  std::vector<double> seconds() const;
  /// The median.
  model::Seconds time() const;
  /// The median run, or the faster of two. All figures but the time are this one's.
  const Run& typical() const { return runs[(runs.size() - 1) / 2]; }
};

/// How often the true time lies within a predicted range.
inline constexpr double confidence = 0.9;

struct Estimate {
  model::Seconds time{};
  model::Seconds low{};
  model::Seconds high{};
};

/// One measured or predicted size, against the smallest that was measured.
struct Point {
  std::size_t ranks = 0;
  Estimate estimate;  ///< Where it was measured, from the fastest run to the slowest.
  bool is_measured = false;
  bool was_asked_for = false;
  double speed_up = 1;  ///< For a problem that grows, in the work that is done each second.
  double efficiency = 1;
  std::optional<double> core_hours;
};

/// Code whose time does not fall, or stay, as it would with perfect scaling.
struct Limit {
  analysis::ledger::Heading heading{};  ///< With `waiting`, the other ranks wait for this code.
  std::string function;                 ///< Or a phase. Empty where the run does not name it.
  std::string call;                     ///< Empty outside MPI.
  std::vector<model::Seconds> times;    ///< At each size, what it adds to the run's length.
  model::Seconds lost{};                ///< At the largest size, against perfect scaling.
  /// By what its time is multiplied when the ranks double. Empty if only one size has it.
  std::optional<double> per_doubling;
};

/// Why a size that was asked for is not predicted.
enum class Refusal : std::uint8_t { too_few_sizes, sizes_too_close, too_far };

struct Request {
  std::vector<std::size_t> ranks;  ///< To predict.
  std::optional<Problem> problem;  ///< Empty to tell it from the runs.
  double least_efficiency = 0.8;
};

struct Study {
  std::vector<Size> sizes;            ///< Rising; never empty.
  std::vector<std::string> left_out;  ///< The names of the incomplete runs.
  /// By what the computing of all ranks together is multiplied when they double.
  std::optional<double> work_per_doubling;
  Problem problem = Problem::fixed;
  bool problem_was_given = false;
  bool problem_is_clear = false;  ///< From the runs themselves.
  /// Rising: the sizes measured, those asked for, and the doublings on the way to them.
  std::vector<Point> curve;
  std::optional<Refusal> refusal;
  std::vector<std::size_t> refused_ranks;
  std::vector<Limit> limits;  ///< The greatest loss first.
  double least_efficiency = 0;

  const Point& fastest() const;
  /// The last before the efficiency first falls below `least_efficiency`.
  const Point& largest_efficient() const;
  /// What a time at the smallest size would be on `ranks` with perfect scaling.
  model::Seconds ideal(model::Seconds at_smallest, std::size_t ranks) const;
  /// POP's: the time outside MPI with perfect scaling, over that at `size`.
  std::optional<double> computation_scaling(const Size& size) const;
  std::string program() const;
};

/// Throws std::runtime_error if they are of different programs, or if none has finished.
Study study_runs(std::vector<Run> runs, const Request& request);

}  // namespace landfall::runs::scale
