#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "model/wording.hpp"
#include "report/text/circumstances.hpp"
#include "report/text/computing.hpp"
#include "report/text/phrases.hpp"
#include "report/text/report.hpp"
#include "report/text/scaling.hpp"
#include "report/text/site_names.hpp"
#include "report/text/verdict.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

struct Part {
  const char* name;
  Duration Parts::*time;
};

constexpr std::array<Part, 6> parts{{{"late peer", &Parts::late_peer},
                                     {"stalled", &Parts::stalled},
                                     {"other messages", &Parts::other_messages},
                                     {"own work", &Parts::own_work},
                                     {"file I/O", &Parts::io},
                                     {"unknown", &Parts::unknown}}};

Seconds per_rank(const AnalysedRun& run, Duration sum) {
  return Seconds(sum) / static_cast<double>(std::max<std::size_t>(run.statistics.ranks.size(), 1));
}

std::string signed_time(Seconds change) {
  return (std::round(change.count() * 1e9) > 0 ? "+" : "") + format_duration(change);
}

Table difference_table(std::string title, const std::vector<Difference>& rows, const char* absent) {
  Table table{.header = {std::move(title), "A", "B"}, .text_columns = 3};
  for (const Difference& row : rows) {
    table.rows.push_back({row.name, row.a.value_or(absent), row.b.value_or(absent)});
  }
  return table;
}

Table finding_changes(const AnalysedRun& a, const AnalysedRun& b, const Comparison& comparison,
                      std::span<const std::string> titles) {
  const auto cost = [](const AnalysedRun& run, std::optional<std::size_t> index) {
    return index ? format_duration(run.analysis.findings[*index].time) : "-";
  };
  Table table{.header = {"Findings", "", "A", "B"}, .text_columns = 2};
  for (const FindingChange& change : comparison.findings) {
    const findings::Finding& finding =
        change.b ? b.analysis.findings[*change.b] : a.analysis.findings[*change.a];
    const std::string title = !titles.empty() ? titles[table.rows.size()]
                                              : text_of((change.b ? b : a).trace, finding).title;
    table.rows.push_back({std::string(change_name(change)),
                          fmt::format("{}: {}", name_of(finding.kind), title), cost(a, change.a),
                          cost(b, change.b)});
  }
  return table;
}

Table totals(const AnalysedRun& a, const AnalysedRun& b) {
  Table table{.header = {"Time per rank", "A", "B", "Change"}};
  const auto add = [&](std::string name, auto time_of) {
    Duration sum_a{};
    Duration sum_b{};
    for (const RankRow& row : a.statistics.ranks) {
      sum_a += time_of(a, row);
    }
    for (const RankRow& row : b.statistics.ranks) {
      sum_b += time_of(b, row);
    }
    table.rows.push_back({std::move(name), format_duration(per_rank(a, sum_a)),
                          format_duration(per_rank(b, sum_b)),
                          signed_time(per_rank(b, sum_b) - per_rank(a, sum_a))});
  };
  add("outside MPI", [](const AnalysedRun& run, const RankRow& row) {
    return run.analysis.efficiency.ranks[row.rank].computing;
  });
  for (const Part& part : parts) {
    if ((part.time == &Parts::unknown || part.time == &Parts::io) &&
        a.statistics.totals.parts.*part.time + b.statistics.totals.parts.*part.time ==
            Duration::zero()) {
      continue;
    }
    add(fmt::format("in MPI: {}", part.name),
        [&part](const AnalysedRun&, const RankRow& row) { return row.totals.parts.*part.time; });
  }
  add("Init and Finalize",
      [](const AnalysedRun&, const RankRow& row) { return row.init_and_finalize; });

  const auto pop_a = a.analysis.efficiency.of_the_run();
  const auto pop_b = b.analysis.efficiency.of_the_run();
  if (pop_a && pop_b) {
    table.rows.push_back({"parallel efficiency", format_percent(pop_a->parallel),
                          format_percent(pop_b->parallel), ""});
    if (a.analysis.hybrid || b.analysis.hybrid) {
      const auto with_threads = [](const AnalysedRun& run, double of_mpi) {
        return format_percent(run.analysis.hybrid ? run.analysis.hybrid->parallel : of_mpi);
      };
      table.rows.push_back({"parallel efficiency, with threads", with_threads(a, pop_a->parallel),
                            with_threads(b, pop_b->parallel), ""});
    }
  }
  return table;
}

struct NamedChange : CallChange {
  std::vector<std::string> shorter_names;
};

/// Each run's name for a call site or a path, with those that read alike joined.
std::vector<NamedChange> with_places(const Trace& a, const Trace& b,
                                     const std::vector<CallChange>& changes) {
  const TellingFrames frames_a(a.definitions);
  const TellingFrames frames_b(b.definitions);
  const auto place = [](const TellingFrames& frames, const std::string& call, SiteId site,
                        CallSite path) -> std::string {
    if (site.valid()) {
      return call + " at " + frame_label(frames.definitions().sites[site]);
    }
    return path.region.valid() ? describe(frames, path, SiteDetail::named) : "";
  };
  std::vector<NamedChange> rows;
  std::map<std::string, std::size_t> positions;
  for (const CallChange& change : changes) {
    const std::string in_a = place(frames_a, change.name, change.site_a, change.path_a);
    const std::string in_b = place(frames_b, change.name, change.site_b, change.path_b);
    const std::string name = in_a.empty() || in_b.empty() || in_a == in_b
                                 ? std::max(in_a, in_b)
                                 : in_a + ", in B" + in_b.substr(change.name.size());
    const auto [entry, is_new] = positions.try_emplace(name, rows.size());
    if (is_new) {
      rows.push_back({{.name = name, .init_or_finalize = change.init_or_finalize},
                      in_b.empty() ? shorter_descriptions(frames_a, change.path_a)
                                   : shorter_descriptions(frames_b, change.path_b)});
    }
    rows[entry->second].a += change.a;
    rows[entry->second].b += change.b;
  }
  return rows;
}

std::vector<NamedChange> without_places(const std::vector<CallChange>& changes) {
  std::vector<NamedChange> rows;
  rows.reserve(changes.size());
  for (const CallChange& change : changes) {
    rows.push_back({change});
  }
  return rows;
}

Table call_changes(std::string title, const AnalysedRun& a, const AnalysedRun& b,
                   std::vector<NamedChange> rows, std::size_t most_rows) {
  const auto change_in = [&](Duration in_a, Duration in_b) {
    return per_rank(b, in_b) - per_rank(a, in_a);
  };
  const auto change_of = [&](const CallChange& row) {
    return change_in(row.a.time(), row.b.time());
  };
  std::erase_if(rows, [](const CallChange& row) { return row.init_or_finalize; });
  std::stable_sort(rows.begin(), rows.end(), [&](const CallChange& x, const CallChange& y) {
    return std::chrono::abs(change_of(x)) > std::chrono::abs(change_of(y));
  });

  Table table{.header = {std::move(title), "A", "B", "Change", "Most of it in"},
              .rows_left_out = rows.size() - std::min(rows.size(), most_rows)};
  rows.resize(rows.size() - table.rows_left_out);
  for (const NamedChange& row : rows) {
    const double direction = std::copysign(1.0, change_of(row).count());
    const auto towards_change = [&](const Part& part) {
      return direction * change_in(row.a.parts.*part.time, row.b.parts.*part.time);
    };
    const Part& most = *std::max_element(
        parts.begin(), parts.end(),
        [&](const Part& x, const Part& y) { return towards_change(x) < towards_change(y); });
    table.rows.push_back(
        {row.name, row.a.count > 0 ? format_duration(per_rank(a, row.a.time())) : "-",
         row.b.count > 0 ? format_duration(per_rank(b, row.b.time())) : "-",
         signed_time(change_of(row)), change_of(row) == Seconds::zero() ? "" : most.name});
    table.calls.push_back(row.b.longest_call);
    table.shorter_names.push_back(row.shorter_names);
  }
  return table;
}

}  // namespace

std::string verdict(const AnalysedRun& a, const AnalysedRun& b) {
  return verdict(a.analysis.efficiency.working.length(), b.analysis.efficiency.working.length(),
                 !is_incomplete(a.trace) && !is_incomplete(b.trace));
}

std::string verdict(Seconds a, Seconds b, bool are_whole) {
  const std::string times =
      fmt::format("{} against {} from Init to Finalize.", format_duration(b), format_duration(a));
  if (a == Seconds::zero() || !are_whole) {
    return "As far as they were recorded, B and A took " + times;
  }
  const double slowdown = b / a - 1;
  if (std::abs(slowdown) < least_share_printed || format_duration(a) == format_duration(b)) {
    return "B takes as long as A: " + times;
  }
  if (slowdown >= 1) {
    return fmt::format("B takes {:.1f} times as long as A: {}", slowdown + 1, times);
  }
  if (slowdown <= -0.5 && slowdown > -1) {
    return fmt::format("B is {:.1f} times as fast as A: {}", 1 / (slowdown + 1), times);
  }
  return fmt::format("B takes {} {} time than A: {}", format_percent(std::abs(slowdown)),
                     slowdown > 0 ? "more" : "less", times);
}

std::vector<std::string> caveats(const Trace& a, const Trace& b) {
  std::vector<std::string> sentences;
  if (a.ranks.size() != b.ranks.size()) {
    sentences.push_back(fmt::format("A has {} and B has {}, so compare times per rank, not sums.",
                                    format_count(a.ranks.size(), "rank"),
                                    format_count(b.ranks.size())));
  }
  for (const auto& [name, trace] : {std::pair('A', &a), {'B', &b}}) {
    if (trace->gap) {
      sentences.push_back(fmt::format(
          "{} has a gap from {}. Its length{} the whole run; its other figures lack the gap.", name,
          range_text(*trace->gap), trace->has_whole_run ? " and its calls cover" : " covers"));
    }
  }
  if (a.run.timing != b.run.timing) {
    sentences.push_back(fmt::format(
        "Completion timing is {} in A and {} in B: the split and the findings can differ for that "
        "reason alone.",
        name_of(a.run.timing), name_of(b.run.timing)));
  }
  if ((a.run.sample_rate > 0) != (b.run.sample_rate > 0)) {
    sentences.push_back(fmt::format("Only {} has samples, so functions are not compared.",
                                    a.run.sample_rate > 0 ? 'A' : 'B'));
  }
  for (const auto& [letter, trace] : {std::pair('A', &a), std::pair('B', &b)}) {
    if (is_incomplete(*trace)) {
      sentences.push_back(fmt::format("{} is incomplete: its times are lower bounds.", letter));
    }
    if (!records_settings(trace->run)) {
      sentences.push_back(fmt::format("{} does not record its settings.", letter));
    }
  }
  return sentences;
}

std::vector<std::string> caveats(const AnalysedRun& a, const AnalysedRun& b,
                                 const Comparison& comparison) {
  std::vector<std::string> sentences = caveats(a.trace, b.trace);
  if (std::string on_steps = other_loops_text(a, b, comparison); !on_steps.empty()) {
    sentences.push_back(std::move(on_steps));
  }
  return sentences;
}

std::string_view change_name(const FindingChange& change) {
  if (change.a && change.b) {
    return "stayed";
  }
  return change.b ? "came" : "went";
}

std::string site_label(const Trace& trace, SiteId site) {
  return site.valid() ? trace.definitions.sites[site].label() : "";
}

std::vector<Table> changes(const AnalysedRun& a, const AnalysedRun& b, const Comparison& comparison,
                           std::size_t most_rows, std::span<const std::string> titles) {
  return {difference_table("Settings that differ", comparison.settings, "(default)"),
          difference_table("Circumstances that differ",
                           changed_circumstances(a.trace, b.trace, comparison), "-"),
          finding_changes(a, b, comparison, titles),
          totals(a, b),
          step_changes(a, b, comparison),
          unscaled(a, b, comparison, most_rows),
          occupation_changes(a, b, comparison, most_rows),
          call_changes("Calls, per rank", a, b, without_places(comparison.calls), most_rows),
          call_changes("Call sites, per rank", a, b,
                       with_places(a.trace, b.trace,
                                   comparison.paths.empty() ? comparison.sites : comparison.paths),
                       most_rows)};
}

}  // namespace landfall::report
