// What a survey keeps of one job, and what a fix would save there. A job is one run of an MPI
// program, so a batch script that starts three makes three jobs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runs/summary.hpp"

namespace landfall::runs {

struct SurveyedJob {
  std::string path;
  /// The path under which the survey has met this very run before, if it has.
  std::string same_as;
  std::string program;
  std::string id;
  std::string started;
  std::uint64_t ranks = 0;
  std::uint64_t hosts = 0;  ///< Zero where the trace does not say.
  std::optional<std::uint64_t> peak_memory_bytes;
  model::Duration time{};
  /// False if the job did not finish, or the figures are those of a part of it. Only what is on
  /// record counts, so such a job can rank lower than it deserves.
  bool is_whole_run = true;
  /// Without a ledger, one core is taken for each rank.
  std::optional<analysis::ledger::Account> ledger;
  model::Duration held{};  ///< Summed over cores, as `gain` is.
  std::optional<double> efficiency;
  /// Of the finding that gains most, since gains do not add up. Its kind is empty if there is none.
  model::Duration gain{};
  bool gain_is_upper_bound = false;
  std::string kind;
  std::vector<std::string> culprit_hosts;  ///< Of all findings, sorted.
  std::string verdict;
  std::vector<std::string> warnings;
};

/// What all the job's cores would save by the shorter run. A deadlock or a launch error has no such
/// gain, and counts with the time that it has wasted.
model::Duration gain_of(const Summary& summary, const Finding& finding);

SurveyedJob surveyed(const Summary& summary);

}  // namespace landfall::runs
