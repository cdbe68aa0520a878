#include "report/json/ledger.hpp"
#include "report/json/values.hpp"
#include "runs/survey/outputs.hpp"

namespace landfall::runs {
namespace {

using report::or_null;
using report::text_or_null;

report::Json surveyed_job_json(const SurveyedJob& job) {
  return {{"path", job.path},
          {"program", text_or_null(job.program)},
          {"job_id", text_or_null(job.id)},
          {"started", text_or_null(job.started)},
          {"ranks", job.ranks},
          {"hosts", job.hosts > 0 ? report::Json(job.hosts) : report::Json()},
          {"peak_memory_bytes", or_null(job.peak_memory_bytes)},
          {"working_s", model::in_seconds(job.time)},
          {"whole_run", job.is_whole_run},
          {"efficiency", or_null(job.efficiency)},
          {"held_s", model::in_seconds(job.held)},
          {"gain_core_s", model::in_seconds(job.gain)},
          {"gain_is_upper_bound", job.gain_is_upper_bound},
          {"kind", text_or_null(job.kind)},
          {"culprit_hosts", job.culprit_hosts},
          {"verdict", job.verdict},
          {"warnings", job.warnings},
          {"same_as", text_or_null(job.same_as)},
          {"ledger", job.ledger ? report::ledger_json(*job.ledger) : report::Json()}};
}

report::Json with_job_totals(report::Json row, const JobTotals& totals) {
  row["jobs"] = totals.jobs;
  row["jobs_with_findings"] = totals.jobs_with_findings();
  row["held_s"] = totals.held.count();
  row["gain_core_s"] = totals.gain.count();
  row["kind"] = text_or_null(totals.main_kind());
  return row;
}

report::Json culprit_host_json(const HostTotals& host) {
  return {{"host", host.host},
          {"jobs", host.jobs_on_it},
          {"jobs_as_culprit", host.as_culprit.jobs},
          {"gain_core_s", host.as_culprit.gain.count()},
          {"kind", text_or_null(host.as_culprit.main_kind())},
          {"programs", host.programs}};
}

}  // namespace

void write_survey_json(const Survey& survey, report::Output& output) {
  using report::dump;
  report::JsonStream stream(output);
  stream.member("schema", dump("landfall.survey/1"));
  stream.member("totals", dump(with_job_totals({}, survey.totals())));
  write_array(stream, "hosts", survey.culprit_hosts(), culprit_host_json);
  write_array(stream, "programs", survey.programs(), [](const ProgramTotals& program) {
    return with_job_totals({{"program", text_or_null(program.program)}}, program.totals);
  });
  stream.array("jobs", [&] {
    for (std::size_t at = 0; at < survey.count_jobs(); ++at) {
      stream.row(dump(surveyed_job_json(survey.job(at))));
    }
  });
  stream.array("passed_over", [&] {
    for (std::size_t at = 0; at < survey.count_passed_over(); ++at) {
      const PassedOver file = survey.passed_over(at);
      stream.row(
          dump({{"path", file.path}, {"unrelated", file.is_unrelated}, {"reason", file.reason}}));
    }
  });
  stream.close();
}

}  // namespace landfall::runs
