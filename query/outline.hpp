// All that a window knows of a run without asking.
#pragma once

#include <numeric>

#include "query/table.hpp"
#include "report/charts.hpp"
#include "scene/steps.hpp"

namespace landfall::query {

struct FindingCard {
  std::string title;
  std::string worth;
  std::string summary;
  std::string advice;
  bool has_gain = false;
  bool is_about_arrivals = false;
  std::vector<std::string> instances;  ///< "Worst, in step 31 (2 of 12)"
};

/// The ranges of the steps travel as differences, which compress to a tenth.
struct StepRanges : std::vector<model::TimeRange> {
  template <class Visit>
  void fields(Visit& visit) {
    std::vector<std::uint64_t> differences;
    std::uint64_t last = 0;
    for (const model::TimeRange range : *this) {
      for (const model::Time time : {range.begin, range.end}) {
        const auto count = static_cast<std::uint64_t>(time.count());
        differences.push_back(count - std::exchange(last, count));
      }
    }
    const bool is_unpacking = empty();
    visit(differences);
    std::partial_sum(differences.begin(), differences.end(), differences.begin());
    for (std::size_t at = 1; is_unpacking && at < differences.size(); at += 2) {
      push_back({model::Time(differences[at - 1]), model::Time(differences[at])});
    }
  }
};

/// The state of the job at the time when its trace was read.
enum class JobState : std::uint8_t {
  finished,  ///< Or another tool's trace, which does not say.
  unfinished,
  running,
  undetermined,  ///< Killed or running: the host that read its journal cannot tell which.
};

struct Outline {
  /// Until it is analysed, only frames can be requested, and they show no waiting.
  bool is_analysed = false;
  std::string headline;
  JobState job = JobState::finished;
  model::TimeRange bounds;
  model::TimeRange working;
  bool has_gap = false;
  std::vector<scene::ProcessId> order;
  scene::Contents contents;
  /// The first view of the run when it is shown alone, and when it is beside another.
  std::array<scene::View, 2> first_views;

  StepRanges step_ranges;
  std::uint64_t first_step = 1;
  std::uint64_t slowest_step = 0;
  model::Duration median_step{};

  std::uint32_t ranks = 0;
  std::array<std::uint32_t, 2> least_and_most_computing{};  ///< Two ranks.
  report::RankOrder rank_order;

  std::string verdict;
  /// What qualifies the verdict and the findings, and then what the trace cannot answer.
  std::vector<std::string> caveats;
  std::vector<FindingCard> findings;
  std::string without_findings;  ///< The text to show if there are no findings.
  std::vector<std::string> remarks;

  scene::StepList steps() const {
    scene::StepList list;
    list.ranges = step_ranges;
    list.first_number = first_step;
    list.slowest_number = slowest_step;
    list.median = median_step;
    list.start_up = working.begin;
    return list;
  }
};

}  // namespace landfall::query
