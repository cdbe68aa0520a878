// Any number of jobs, ranked by what a fix would save, with their sums by program and by host.
//
// The jobs' texts lie in a Spool. Memory grows by under 200 bytes for each job and each file that
// is passed over, and with the number of different programs and hosts.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/progress.hpp"
#include "runs/survey/job.hpp"
#include "runs/survey/spool.hpp"

namespace landfall::runs {

/// Summed over cores and jobs. A site's sums would overflow a Duration, which ends at 292 years.
using CoreTime = model::Seconds;

struct KindTotal {
  CoreTime gain{};
  std::uint64_t jobs = 0;

  friend auto operator<=>(const KindTotal&, const KindTotal&) = default;
};

/// Sums over jobs, each with one finding at most.
struct JobTotals {
  std::uint64_t jobs = 0;
  CoreTime held{};
  CoreTime gain{};
  std::map<std::string, KindTotal> kinds;

  void add(CoreTime held_by_job, CoreTime gain_of_job, const std::string& kind);
  std::uint64_t jobs_with_findings() const;
  /// The kind that gains most; empty if there is none.
  std::string main_kind() const;
};

struct ProgramTotals {
  std::string program;  ///< Empty for the traces that do not name theirs.
  JobTotals totals;
};

struct HostTotals {
  std::string host;
  std::uint64_t jobs_on_it = 0;
  /// Of the jobs in which it is a culprit, each with the finding that names it and gains most.
  JobTotals as_culprit;
  std::set<std::string> programs;  ///< Of those jobs.
};

struct PassedOver {
  std::string path;
  std::string reason;  ///< A sentence that names the path.
  /// It is something else, as opposed to a trace or a summary that could not be read.
  bool is_unrelated = false;
};

class Survey {
 public:
  /// Of every trace and saved summary under `paths`. It tells `on_passing_over` of each other file
  /// at once. Throws if a path does not exist.
  Survey(std::span<const std::filesystem::path> paths,
         const std::function<void(const PassedOver&)>& on_passing_over,
         const model::Progress& progress = {});

  std::size_t count_jobs() const { return ranking_.size(); }
  /// The greatest gain comes first, then the most time held, then the order of the paths.
  SurveyedJob job(std::size_t position) const { return spool_.get(ranking_.at(position).place); }

  std::size_t count_passed_over() const { return passed_over_.size(); }
  PassedOver passed_over(std::size_t index) const { return spool_.get(passed_over_.at(index)); }

  // In these, a run that was found several times counts once.
  const JobTotals& totals() const { return totals_; }
  /// The greatest gain first.
  std::vector<ProgramTotals> programs() const;
  /// Those that are a culprit in several jobs, the most often first.
  std::vector<HostTotals> culprit_hosts() const;

 private:
  struct Ranked {
    CoreTime gain{};
    CoreTime held{};
    Spool::Place<SurveyedJob> place;
  };

  void add(const Summary& summary);
  void add_to_hosts(const Summary& summary, const SurveyedJob& job);

  Spool spool_;
  std::vector<Ranked> ranking_;
  std::vector<Spool::Place<PassedOver>> passed_over_;
  std::unordered_map<std::size_t, Spool::Place<SurveyedJob>> by_fingerprint_;
  JobTotals totals_;
  std::map<std::string, JobTotals> programs_;
  std::map<std::string, HostTotals> hosts_;
};

}  // namespace landfall::runs
