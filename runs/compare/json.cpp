#include <array>
#include <utility>

#include "report/json/computing.hpp"
#include "report/json/lists.hpp"
#include "report/json/steps.hpp"
#include "report/json/values.hpp"
#include "report/text/circumstances.hpp"
#include "report/text/report.hpp"
#include "report/text/scaling.hpp"
#include "runs/compare/outputs.hpp"
#include "runs/repeats.hpp"

namespace landfall::runs::compare {
namespace {

using namespace analysis;
using namespace report;
using Json = report::Json;
using model::in_seconds;

/// The members "scaling" and "steps".
void write_scaling(const AnalysedRun& a, const AnalysedRun& b, const Comparison& comparison,
                   JsonStream& stream) {
  Json scaling;
  if (const auto& figures = comparison.scaling) {
    scaling = {{"larger", figures->b_has_more ? "b" : "a"},
               {"ranks_ratio", figures->ranks_ratio},
               {"speed_up", figures->speed_up},
               {"efficiency", figures->efficiency()},
               {"speed_up_of_steps", or_null(figures->speed_up_of_steps)},
               {"did_not_scale", Json::array()}};
    for (const Growth& row : growths(a, b, comparison)) {
      scaling["did_not_scale"].push_back({{"name", row.name},
                                          {"in_mpi", row.in_mpi},
                                          {"a_total_s", in_seconds(row.in_a)},
                                          {"b_total_s", in_seconds(row.in_b)},
                                          {"efficiency_lost", row.share_of_time}});
    }
  }
  stream.member("scaling", dump(scaling));
  Json steps;
  for (const PhaseChange& phase : phase_changes(a.analysis, b.analysis, comparison)) {
    steps[phase.key] = {{"a_s", in_seconds(phase.in_a)},
                        {"b_s", in_seconds(phase.in_b)},
                        {"change_s", in_seconds(phase.in_b - phase.in_a)}};
  }
  stream.member("steps", dump(steps));
}

Json side_json(const Subject& subject) {
  const AnalysedRun run = subject.figures.run();
  Json side = run_json(run);
  if (subject.saved && !subject.saved->knows_start) {
    side.erase("working_begin_s");
  }
  side["efficiency"] = efficiency_json(run.analysis);
  side["steps"] = steps_json(run);
  side["split"] = split_json(run.statistics.totals.parts);
  side["unknown_s"] = in_seconds(run.statistics.totals.parts.unknown);
  side["io_s"] = in_seconds(run.statistics.totals.parts.io);
  side["sampled"] = times_json(run.statistics.computing.sampled);
  return side;
}

Json with_change(Json row, const CallChange& change) {
  row["a_total_s"] = in_seconds(change.a.time());
  row["b_total_s"] = in_seconds(change.b.time());
  row["change_s"] = in_seconds(change.change());
  row["a_count"] = change.a.count;
  row["b_count"] = change.b.count;
  row["a_split"] = split_json(change.a.parts);
  row["b_split"] = split_json(change.b.parts);
  row["a_unknown_s"] = in_seconds(change.a.parts.unknown);
  row["b_unknown_s"] = in_seconds(change.b.parts.unknown);
  return row;
}

Json finding_or_null(const Subject& subject, std::optional<std::size_t> index, Extent extent) {
  if (!index) {
    return nullptr;
  }
  const AnalysedRun run = subject.figures.run();
  return subject.saved ? Json::parse(subject.saved->findings[*index].json)
                       : finding_json(run, subject.name, run.analysis.findings[*index], extent);
}

Json percent_json(std::optional<double> share) {
  return share ? Json(*share * 100) : Json();
}

Json repeats_json(const Side& side) {
  Json runs = Json::array();
  for (const TimedRun& run : side) {
    runs.push_back({{"path", run.name},
                    {"seconds", run.time.count()},
                    {"incomplete", run.is_incomplete},
                    {"without_cpu_s", run.without_cpu ? Json(run.without_cpu->count()) : Json()},
                    {"slow_hosts_s", run.by_slow_hosts.count()},
                    {"slow_hosts", run.slow_hosts}});
  }
  return {
      {"runs", std::move(runs)},
      {"mean_s", mean_of(seconds_of(side))},
      {"spread_percent", side.size() > 1 ? percent_json(spread_of(seconds_of(side, 1))) : Json()}};
}

Json check_json(const Check& check) {
  // In the order of Answer.
  constexpr std::array names{"slower",  "not_slower", "no_time", "incomplete",
                             "excerpt", "machine",    "spread"};
  const char* name = names.at(static_cast<std::size_t>(check.answer));
  const bool is_left_open = check.limit && is_open(check.answer);
  return {{"limit_percent", percent_json(check.limit)},
          {"answer", check.limit ? Json(is_left_open ? "open" : name) : Json()},
          {"open_for", is_left_open ? Json(name) : Json()},
          {"reason", check.limit ? Json(reason_for(check)) : Json()},
          {"measured_percent", percent_json(check.measured_change)},
          {"slower_percent", percent_json(check.change)},
          {"low_percent", check.interval ? percent_json(check.interval->low) : Json()},
          {"high_percent", check.interval ? percent_json(check.interval->high) : Json()},
          {"a", repeats_json(check.a)},
          {"b", repeats_json(check.b)}};
}

Json difference_json(const Difference& difference) {
  return {{"name", difference.name}, {"a", or_null(difference.a)}, {"b", or_null(difference.b)}};
}

}  // namespace

void write_json(const Result& result, Output& output, Extent extent) {
  const AnalysedRun a = result.a.figures.run();
  const AnalysedRun b = result.b.figures.run();
  const Comparison& comparison = result.comparison;
  JsonStream stream(output, extent);
  stream.member("schema", dump("landfall.compare/1"));
  stream.member("a", dump(side_json(result.a)));
  stream.member("b", dump(side_json(result.b)));
  stream.member("slower_percent", dump(percent_json(comparison.slowdown)));
  stream.member("check", dump(check_json(result.check)));
  write_scaling(a, b, comparison, stream);
  write_texts(stream, "caveats", caveats(result));
  write_array(stream, "findings", comparison.findings, [&](const FindingChange& change) {
    const findings::Finding& finding =
        change.b ? b.analysis.findings[*change.b] : a.analysis.findings[*change.a];
    return Json{{"kind", name_of(finding.kind)},
                {"change", change_name(change)},
                {"a", finding_or_null(result.a, change.a, extent)},
                {"b", finding_or_null(result.b, change.b, extent)}};
  });
  write_array(stream, "settings", comparison.settings, difference_json);
  write_array(stream, "circumstances", changed_circumstances(a.trace, b.trace, comparison),
              difference_json);
  write_array(stream, "calls", comparison.calls, [](const CallChange& change) {
    return with_change({{"name", change.name}}, change);
  });
  const auto listed = [&](const std::vector<CallChange>& changes) {
    return listed_changes(a.trace, b.trace, changes, extent);
  };
  write_list(stream, "call_sites", listed(comparison.sites), [&](const CallChange& change) {
    return with_change({{"call", change.name},
                        {"a_site", text_or_null(site_label(a.trace, change.site_a))},
                        {"b_site", text_or_null(site_label(b.trace, change.site_b))}},
                       change);
  });
  write_function_changes(a.trace, b.trace, comparison, stream);
  const auto frames_or_null = [](const AnalysedRun& run, CallSite site) {
    return site.region.valid() ? frames_json(run.trace, site.path) : Json();
  };
  write_list(stream, "call_paths", listed(comparison.paths), [&](const CallChange& change) {
    return with_change({{"call", change.name},
                        {"a_frames", frames_or_null(a, change.path_a)},
                        {"b_frames", frames_or_null(b, change.path_b)}},
                       change);
  });
  stream.member("warnings", dump({{"a", a.trace.warnings}, {"b", b.trace.warnings}}));
  write_merged_counts(stream);
  stream.close();
}

}  // namespace landfall::runs::compare
