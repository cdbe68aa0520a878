// Whether B is slower than A by more than a limit, judged against the spread of repeated runs and
// without what the machine took.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runs/compare/timing.hpp"

namespace landfall::runs::compare {

/// The runs of one version, the one whose details are compared first. Never empty.
using Side = std::vector<TimedRun>;

enum class Answer : std::uint8_t {
  slower,
  not_slower,
  // With each of these, the answer is open.
  no_time,     ///< A has none between MPI_Init and MPI_Finalize.
  incomplete,  ///< Its time is a lower bound.
  excerpt,     ///< Some runs are whole, and others not.
  machine,     ///< It depends on how much the machine took.
  spread,      ///< The repeats differ too much.
};

constexpr bool is_open(Answer answer) {
  return answer > Answer::not_slower;
}

/// As shares of A's time: 0.1 is 10% slower.
struct Interval {
  double low = 0;
  double high = 0;
};

inline constexpr double confidence_of_interval = 0.95;

struct Check {
  Side a;
  Side b;
  std::optional<double> limit;  ///< As a share.
  // Of the mean times. They are empty with Answer::no_time.
  std::optional<double> measured_change;
  std::optional<double> change;      ///< Without what the machine took.
  std::optional<Interval> interval;  ///< Of `change`. Empty unless some run is repeated.
  Answer answer = Answer::no_time;   ///< Without a limit, zero is taken as the limit.
  std::string run_at_fault;          ///< With `no_time`, `incomplete` and `excerpt`.

  bool has_repeats() const { return a.size() + b.size() > 2; }
  /// Whether it took enough of some run to be worth a word.
  bool machine_took_part() const;
};

/// The seconds of each run, less `times` what the machine took.
std::vector<double> seconds_of(const Side& side, double times = 0);

/// Throws std::runtime_error if the runs of one side differ in their number of ranks.
Check check_runs(Side a, Side b, std::optional<double> limit);

}  // namespace landfall::runs::compare
