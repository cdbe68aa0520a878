#include "report/text/scaling.hpp"

#include "analysis/rates.hpp"
#include "model/command_line.hpp"
#include "report/text/computing.hpp"
#include "report/text/phrases.hpp"
#include "report/text/steps.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

using Phases = std::array<Duration, 5>;

/// In the order of phase_changes.
Phases phases_of(const Efficiency& efficiency, const Steps& steps) {
  const TimeRange run = efficiency.working;
  return {std::max(Duration::zero(), steps.range.begin - run.begin), steps.range.length(),
          steps.median, steps.slowest.range.length(),
          std::max(Duration::zero(), run.end - steps.range.end)};
}

}  // namespace

std::vector<Growth> growths(const AnalysedRun& a, const AnalysedRun& b,
                            const Comparison& comparison) {
  constexpr double least_share = 0.01;
  if (!comparison.scaling) {
    return {};
  }
  const Scaling& scaling = *comparison.scaling;
  const AnalysedRun& large = scaling.b_has_more ? b : a;
  std::map<std::pair<bool, std::string>, std::pair<Duration, Duration>> by_name;
  const auto add = [&by_name](bool in_mpi, std::string name, Duration in_a, Duration in_b) {
    auto& times = by_name[{in_mpi, std::move(name)}];
    times = {times.first + in_a, times.second + in_b};
  };
  for (const OccupationChange& change : comparison.occupations) {
    add(false, occupation_name(large.trace, scaling.b_has_more ? change.b : change.a),
        change.a.time, change.b.time);
  }
  const TellingFrames frames(large.trace.definitions);
  for (const CallChange& change : comparison.paths.empty() ? comparison.calls : comparison.paths) {
    const CallSite path = scaling.b_has_more ? change.path_b : change.path_a;
    if (!change.init_or_finalize) {
      add(true, path.region.valid() ? describe(frames, path, SiteDetail::named) : change.name,
          change.a.time(), change.b.time());
    }
  }
  const Duration all = large.analysis.efficiency.working.length() * std::ssize(large.trace.ranks);
  std::vector<Growth> rows;
  for (const auto& [key, times] : by_name) {
    if (const double part = share(scaling.growth(times.first, times.second), all);
        part >= least_share) {
      rows.push_back({key.second, key.first, times.first, times.second, part});
    }
  }
  std::ranges::stable_sort(rows, std::greater(), &Growth::share_of_time);
  return rows;
}

std::vector<PhaseChange> phase_changes(const Analysis& a, const Analysis& b,
                                       const Comparison& comparison) {
  if (!a.steps || !b.steps || !comparison.is_same_loop) {
    return {};
  }
  std::vector<PhaseChange> changes{{"start-up", "start_up"},
                                   {"all steps", "all"},
                                   {"the median step", "median"},
                                   {"the slowest step", "slowest"},
                                   {"the end", "end"}};
  const Phases in_a = phases_of(a.efficiency, *a.steps);
  const Phases in_b = phases_of(b.efficiency, *b.steps);
  for (std::size_t at = 0; at < changes.size(); ++at) {
    changes[at].in_a = in_a.at(at);
    changes[at].in_b = in_b.at(at);
  }
  if (!comparison.knows_starts) {
    changes = {changes.begin() + 1, changes.end() - 1};
  }
  return changes;
}

std::string other_loops_text(const AnalysedRun& a, const AnalysedRun& b,
                             const Comparison& comparison) {
  if (!a.analysis.steps || !b.analysis.steps || comparison.is_same_loop) {
    return "";
  }
  const Steps& in_a = *a.analysis.steps;
  const Steps& in_b = *b.analysis.steps;
  const std::string marker = in_a.other && in_a.other->count == in_b.count   ? in_a.other->marker
                             : in_b.other && in_b.other->count == in_a.count ? in_b.other->marker
                                                                             : "";
  return fmt::format(
      "Steps are not compared, since they may be different loops: A has {}, marked by {}, and B "
      "has {}, marked by {}. Choose a loop that calls MPI in both with --step-at{}.",
      format_count(in_a.count), marker_name(a.trace, in_a.marker), format_count(in_b.count),
      marker_name(b.trace, in_b.marker), marker.empty() ? "" : ' ' + shell_word(marker));
}

std::string scaling_text(const Scaling& scaling) {
  std::string text = fmt::format(
      "With {:.3g} times the ranks, {} has a speed-up of {:.3g}: a scaling efficiency of {} if the "
      "problem is the same, and of {} if it grew with the ranks.",
      scaling.ranks_ratio, scaling.b_has_more ? 'B' : 'A', scaling.speed_up,
      format_percent(scaling.efficiency()), format_percent(scaling.speed_up));
  if (scaling.speed_up_of_steps) {
    text += fmt::format(" The median step's speed-up is {:.3g}.", *scaling.speed_up_of_steps);
  }
  return text;
}

Table unscaled(const AnalysedRun& a, const AnalysedRun& b, const Comparison& comparison,
               std::size_t most_rows) {
  Table table{.header = {"Did not scale, summed over ranks", "A", "B", "Efficiency lost"}};
  for (const Growth& row : growths(a, b, comparison)) {
    add_elidable_row(
        table, most_rows,
        {row.name, time_cell(row.in_a), time_cell(row.in_b), format_percent(row.share_of_time)});
  }
  return table;
}

Table step_changes(const AnalysedRun& a, const AnalysedRun& b, const Comparison& comparison) {
  Table table{.header = {"Steps", "A", "B", "Change"}};
  if (a.analysis.steps && b.analysis.steps && comparison.is_same_loop) {
    table.rows.push_back({"count", format_count(a.analysis.steps->count),
                          format_count(b.analysis.steps->count), ""});
  }
  for (const PhaseChange& phase : phase_changes(a.analysis, b.analysis, comparison)) {
    table.rows.push_back(
        {phase.name, time_cell(phase.in_a), time_cell(phase.in_b),
         (phase.in_b > phase.in_a ? "+" : "") + time_cell(phase.in_b - phase.in_a)});
  }
  return table;
}

}  // namespace landfall::report
