#include "report/text/computing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>

#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"
#include "model/function_names.hpp"
#include "model/wording.hpp"
#include "report/text/phrases.hpp"
#include "report/text/site_names.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

/// With fewer samples, shares are little more than chance.
constexpr int least_samples = 10;
/// Less would be printed as 0.0%.
constexpr double least_share = 0.001;

bool has_enough(const Trace& trace, const ActivityTimes& times) {
  return times.total() > least_samples * sampling_period(trace.run);
}

std::string split_text(const Computing& computing) {
  // Sampling error alone leaves less than this share of the time uncovered, so only more is shown
  // as "not sampled".
  constexpr double least_unsampled = 0.2;
  constexpr double least_shown = 0.005;
  const ActivityTimes& times = computing.sampled;
  const Duration rest = computing.time - times.total();
  const Duration unsampled = share(rest, computing.time) >= least_unsampled ? rest : Duration();
  std::vector<std::string> items;
  for (const auto& [time, phrase] :
       {std::pair{times.program, std::string_view("the program's own code")},
        {times.kernel, phrase_for(Sample::Activity::kernel)},
        {times.asleep, phrase_for(Sample::Activity::asleep)},
        {times.without_cpu, phrase_for(Sample::Activity::without_cpu)},
        {times.tracer, phrase_for(Sample::Activity::tracer)},
        {times.idle, phrase_for(Sample::Activity::idle)},
        {times.device, phrase_for(Sample::Activity::device)},
        {unsampled, "not sampled"}}) {
    if (const double part = share(time, times.total() + unsampled); part >= least_shown) {
      items.push_back(format_percent(part) + ' ' + std::string(phrase));
    }
  }
  return joined(items);
}

/// Short names. Two that would be the same get their full function and module instead.
std::vector<std::string> distinct_names(const Trace& trace,
                                        std::span<const Occupation> occupations) {
  std::map<std::string, std::size_t> uses;
  std::vector<std::string> names;
  for (const Occupation& occupation : occupations) {
    ++uses[names.emplace_back(occupation_name(trace, occupation))];
  }
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (uses[names[at]] > 1) {
      const auto [activity, function, module] = key_of(trace.definitions, occupations[at]);
      names[at] = fmt::format("{} in {}", function.empty() ? "(no symbol)" : function, module);
      names[at] +=
          activity == Sample::Activity::program ? "" : fmt::format(" ({})", phrase_for(activity));
    }
  }
  return names;
}

/// ": 80% in sin". Empty where the library's part is small.
std::string library_text(const Trace& trace, const Occupation& occupation) {
  return occupation.library.valid() && !is_negligible(occupation.in_library, occupation.time)
             ? fmt::format(": {} in {}",
                           format_percent(share(occupation.in_library, occupation.time)),
                           code_name(trace.definitions.sites[occupation.library]))
             : "";
}

}  // namespace

std::string occupation_name(const Trace& trace, const Occupation& occupation) {
  std::string activity = '(' + std::string(phrase_for(occupation.activity)) + ')';
  if (!occupation.site.valid()) {
    return activity;
  }
  const std::string name = code_name(trace.definitions.sites[occupation.site]);
  return occupation.activity == Sample::Activity::program ? name : name + ' ' + activity;
}

std::string node_name(const Trace& trace, const TimeNode& node) {
  return node.kind == TimeNode::Kind::call      ? trace.definitions.regions[node.region].name
         : node.kind == TimeNode::Kind::workers ? "(worker threads)"
                                                : occupation_name(trace, node.code);
}

std::string occupation_phrase(const Trace& trace, const Occupation& occupation) {
  std::string activity(phrase_for(occupation.activity));
  if (!occupation.site.valid()) {
    return activity;
  }
  const Site& site = trace.definitions.sites[occupation.site];
  // Python's names for code outside any function, such as <module>, say little without a line.
  const std::string name =
      code_name(site) +
      (site.function.starts_with('<') && !site.file.empty() ? " (" + site.place() + ')' : "");
  return occupation.activity == Sample::Activity::program  ? "in " + name
         : occupation.activity == Sample::Activity::kernel ? activity + " under " + name
                                                           : activity + " in " + name;
}

std::string main_occupations(const Trace& trace, const Profile& profile) {
  constexpr std::size_t most_named = 2;
  constexpr double least_share_of_second = 0.1;
  std::vector<std::string> items;
  for (const Occupation& occupation : occupations_of(trace.definitions, profile)) {
    const double part = share(occupation.time, profile.times.total());
    if (items.empty() || (items.size() < most_named && part >= least_share_of_second)) {
      items.push_back(format_percent(part) + ' ' + occupation_phrase(trace, occupation));
    }
  }
  return has_enough(trace, profile.times) ? joined(items) : "";
}

std::vector<Line> sampling_lines(const Trace& trace) {
  const Run& facts = trace.run;
  if (facts.sampling_refusal.empty()) {
    return {};
  }
  return {{"Samples",
           (facts.sample_rate == 0 ? "none: " : "not of every thread: ") + facts.sampling_refusal}};
}

std::vector<Line> computing_overview(const AnalysedRun& run) {
  std::vector<Line> lines = sampling_lines(run.trace);
  if (has_enough(run.trace, run.statistics.computing.sampled)) {
    lines.insert(lines.begin(), Line{"Outside MPI", split_text(run.statistics.computing)});
  }
  return lines;
}

Table occupations(const AnalysedRun& run, std::size_t most_rows) {
  const Computing& computing = run.statistics.computing;
  Table table{.header = {"Outside MPI, sampled", "Time", "Share", "Most on a rank", "Rank"}};
  std::vector<Occupation> sums;
  std::ranges::transform(computing.occupations, std::back_inserter(sums), &OccupationRow::sum);
  const std::vector<std::string> names = distinct_names(run.trace, sums);
  for (std::size_t at = 0; at < names.size(); ++at) {
    const OccupationRow& row = computing.occupations[at];
    const double part = share(row.sum.time, computing.of_all_threads().total());
    if (part >= least_share && has_enough(run.trace, computing.of_all_threads())) {
      add_row(
          table, most_rows,
          {names[at] + library_text(run.trace, row.sum), format_duration(row.sum.time),
           format_percent(part), format_duration(row.most), std::to_string(row.most_on.index())});
    }
  }
  return table;
}

Table occupations_by_rank(const AnalysedRun& run, std::size_t most_rows) {
  const Computing& computing = run.statistics.computing;
  Table table{.header = {"Rank", "Its costliest function", "In that", "Own code", "Kernel",
                         "Asleep", "No CPU"},
              .text_columns = 2};
  if (!has_enough(run.trace, computing.sampled)) {
    return table;
  }
  for (const RankRow& row : run.statistics.ranks) {
    const auto& [times, functions] = computing.ranks[row.rank];
    add_row(table, most_rows,
            {std::to_string(row.rank.index()),
             functions.empty() ? "-" : occupation_name(run.trace, functions.front()),
             functions.empty() ? "-" : format_duration(functions.front().time),
             time_cell(times.program), time_cell(times.kernel), time_cell(times.asleep),
             time_cell(times.without_cpu)});
  }
  return table;
}

Table critical_occupations(const AnalysedRun& run, std::size_t most_rows) {
  const CriticalPath& path = run.analysis.critical_path;
  Table table{.header = {"Critical path outside MPI, sampled", "Time", "Share"}};
  const std::vector<Occupation> all = occupations_of(run.trace.definitions, path.profile);
  const std::vector<std::string> names = distinct_names(run.trace, all);
  for (std::size_t at = 0; at < all.size(); ++at) {
    const Occupation& occupation = all[at];
    const double part = share(occupation.time, std::max(path.length, path.profile.times.total()));
    if (part >= least_share && has_enough(run.trace, path.profile.times)) {
      add_row(table, most_rows,
              {names[at], format_duration(occupation.time), format_percent(part)});
    }
  }
  return table;
}

Table stretches(const AnalysedRun& run, std::size_t most_rows) {
  const Computing& computing = run.statistics.computing;
  const TellingFrames frames(run.trace.definitions);
  std::vector<std::pair<std::string, StretchRow>> rows;  // Those that read alike are one.
  std::map<std::string, std::size_t> positions;
  for (const StretchRow& row : computing.stretches) {
    if (share(row.time, computing.time) >= least_share) {
      // Not all of it is computing: the samples tell the tracer's part, and sleep.
      const auto [entry, is_new] =
          positions.try_emplace(stretch_name(frames, row.from, row.to), rows.size());
      StretchRow& sum =
          (is_new ? rows.emplace_back(entry->first, StretchRow()) : rows[entry->second]).second;
      sum.count += row.count;
      sum.time += row.time;
      sum.profile += row.profile;
    }
  }
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second.time; });
  Table table{.header = {"Stretches outside MPI", "Count", "Time", "Share"}};
  for (const auto& [name, row] : rows) {
    const std::string sampled = main_occupations(run.trace, row.profile);
    add_row(table, most_rows,
            {sampled.empty() ? name : fmt::format("{}: {}", name, sampled), format_count(row.count),
             format_duration(row.time), format_percent(share(row.time, computing.time))});
  }
  return table;
}

Table occupation_changes(const AnalysedRun& a, const AnalysedRun& b, const Comparison& comparison,
                         std::size_t most_rows) {
  const auto per_rank = [](const AnalysedRun& run, const Occupation& occupation) {
    return occupation.time / std::max<Duration::rep>(std::ssize(run.statistics.ranks), 1);
  };
  const auto change_of = [&](const OccupationChange& row) {
    return per_rank(b, row.b) - per_rank(a, row.a);
  };
  Table table{.header = {"Outside MPI, sampled, per rank", "A", "B", "Change"}};
  if (!has_enough(a.trace, a.statistics.computing.sampled) &&
      !has_enough(b.trace, b.statistics.computing.sampled)) {
    return table;
  }
  std::vector<OccupationChange> rows = comparison.occupations;
  std::ranges::stable_sort(rows, std::greater(), [&](const OccupationChange& row) {
    return std::chrono::abs(change_of(row));
  });
  for (const OccupationChange& row : rows) {
    add_elidable_row(
        table, most_rows,
        {row.b.time > Duration::zero() ? occupation_name(b.trace, row.b)
                                       : occupation_name(a.trace, row.a),
         time_cell(per_rank(a, row.a)), time_cell(per_rank(b, row.b)),
         (change_of(row) > Duration::zero() ? "+" : "") + format_duration(change_of(row))});
  }
  return table;
}

}  // namespace landfall::report
