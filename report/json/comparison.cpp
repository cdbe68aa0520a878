#include "report/json/computing.hpp"
#include "report/json/json.hpp"
#include "report/json/lists.hpp"
#include "report/json/steps.hpp"
#include "report/json/values.hpp"
#include "report/text/circumstances.hpp"
#include "report/text/report.hpp"
#include "report/text/scaling.hpp"

namespace landfall::report {
namespace {

using namespace analysis;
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
  for (const PhaseChange& phase : phase_changes(a.analysis, b.analysis)) {
    steps[phase.key] = {{"a_s", in_seconds(phase.in_a)},
                        {"b_s", in_seconds(phase.in_b)},
                        {"change_s", in_seconds(phase.in_b - phase.in_a)}};
  }
  stream.member("steps", dump(steps));
}

Json side_json(const AnalysedRun& run) {
  Json side = run_json(run);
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

Json finding_or_null(const AnalysedRun& run, const std::string& path,
                     std::optional<std::size_t> index, Extent extent) {
  return index ? finding_json(run, path, run.analysis.findings[*index], extent) : Json();
}

Json difference_json(const Difference& difference) {
  return {{"name", difference.name}, {"a", or_null(difference.a)}, {"b", or_null(difference.b)}};
}

}  // namespace

void write_comparison_json(const AnalysedRun& a, const std::string& path_a, const AnalysedRun& b,
                           const std::string& path_b, const Comparison& comparison, Output& output,
                           Extent extent) {
  JsonStream stream(output, extent);
  stream.member("schema", dump("landfall.compare/1"));
  stream.member("a", dump(side_json(a)));
  stream.member("b", dump(side_json(b)));
  stream.member("slower_percent",
                dump(comparison.slowdown ? Json(*comparison.slowdown * 100) : Json()));
  write_scaling(a, b, comparison, stream);
  write_texts(stream, "caveats", caveats(a.trace, b.trace));
  write_array(stream, "findings", comparison.findings, [&](const FindingChange& change) {
    const findings::Finding& finding =
        change.b ? b.analysis.findings[*change.b] : a.analysis.findings[*change.a];
    return Json{{"kind", name_of(finding.kind)},
                {"change", change_name(change)},
                {"a", finding_or_null(a, path_a, change.a, extent)},
                {"b", finding_or_null(b, path_b, change.b, extent)}};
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

}  // namespace landfall::report
