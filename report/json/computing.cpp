#include "report/json/computing.hpp"

#include "model/function_names.hpp"
#include "report/json/lists.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

Json function_json(const Trace& trace, SiteId id) {
  const Site site = id.valid() ? trace.definitions.sites[id] : Site();
  return {{"function", text_or_null(qualified_name(site.function))},
          {"module", text_or_null(site.module)}};
}

Json occupation_json(const Trace& trace, const Occupation& occupation) {
  Json row = function_json(trace, occupation.site);
  row["self_s"] = in_seconds(occupation.time);
  return row;
}

Json function_row_json(const Trace& trace, const OccupationRow& row) {
  const Site site = row.sum.site.valid() ? trace.definitions.sites[row.sum.site] : Site();
  Json json = occupation_json(trace, row.sum);
  json["file"] = text_or_null(site.file);
  json["line"] = site.file.empty() ? Json() : Json(site.line);
  json["library"] =
      row.sum.library.valid()
          ? occupation_json(trace, {.site = row.sum.library, .time = row.sum.in_library})
          : Json();
  json["max_s"] = in_seconds(row.most);
  json["max_rank"] = row.most_on.index();
  return json;
}

Json stretch_json(const Trace& trace, const StretchRow& row) {
  const auto end_json = [&trace](CallSite site) {
    return site.region.valid() ? Json{{"call", name_json(trace, site.region)},
                                      {"frames", frames_json(trace, site.path)}}
                               : Json();
  };
  Json callers = frames_json(trace, row.callers);
  if (!callers.empty()) {
    callers.back()["line"] = nullptr;
  }
  return {{"from", end_json(row.from)},      {"to", end_json(row.to)},
          {"callers", std::move(callers)},   {"count", row.count},
          {"total_s", in_seconds(row.time)}, {"sampled", sampled_json(trace, row.profile)}};
}

}  // namespace

Json times_json(const ActivityTimes& times) {
  if (times.total() == Duration::zero()) {
    return nullptr;
  }
  return {
      {"program_s", in_seconds(times.program)}, {"kernel_s", in_seconds(times.kernel)},
      {"asleep_s", in_seconds(times.asleep)},   {"without_cpu_s", in_seconds(times.without_cpu)},
      {"tracer_s", in_seconds(times.tracer)},   {"idle_s", in_seconds(times.idle)},
      {"device_s", in_seconds(times.device)}};
}

Json sampled_json(const Trace& trace, const BriefProfile& profile) {
  Json json = times_json(profile.times);
  if (!json.is_null()) {
    Json& functions = json["functions"] = Json::array();
    for (const Occupation& function : profile.functions) {
      functions.push_back(occupation_json(trace, function));
    }
  }
  return json;
}

Json sampled_json(const Trace& trace, const Profile& profile) {
  return sampled_json(trace,
                      BriefProfile::of(profile.times, occupations_of(trace.definitions, profile)));
}

void write_computing(const AnalysedRun& run, JsonStream& stream) {
  const Trace& trace = run.trace;
  const Computing& computing = run.statistics.computing;
  stream.member("sampling", dump({{"rate_hz", trace.run.sample_rate},
                                  {"refusal", text_or_null(trace.run.sampling_refusal)},
                                  {"outside_mpi_s", in_seconds(computing.time)},
                                  {"sampled", times_json(computing.sampled)},
                                  {"workers", times_json(computing.workers.times)}}));
  write_list(stream, "functions", listed_functions(run, stream.extent()),
             [&](const OccupationRow& row) { return function_row_json(trace, row); });
  write_list(stream, "stretches", listed_stretches(run, stream.extent()),
             [&](const StretchRow& row) { return stretch_json(trace, row); });
}

void write_function_changes(const Trace& a, const Trace& b, const Comparison& comparison,
                            JsonStream& stream) {
  const auto change_json = [&](const OccupationChange& change) {
    Json row =
        change.b.site.valid() ? function_json(b, change.b.site) : function_json(a, change.a.site);
    row["a_self_s"] = in_seconds(change.a.time);
    row["b_self_s"] = in_seconds(change.b.time);
    row["change_s"] = in_seconds(change.b.time - change.a.time);
    return row;
  };
  write_list(stream, "functions", listed_function_changes(comparison, stream.extent()),
             change_json);
}

}  // namespace landfall::report
