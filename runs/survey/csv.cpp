#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/escape.hpp"
#include "report/exports/decimal.hpp"
#include "report/json/ledger.hpp"
#include "report/text/phrases.hpp"
#include "runs/survey/outputs.hpp"

namespace landfall::runs {
namespace {

using report::csv_field;
using report::InSeconds;

template <class Number>
std::string cell_if_known(const std::optional<Number>& number) {
  return number ? fmt::to_string(*number) : "";
}

std::string row_of_job(const SurveyedJob& job) {
  std::string row = fmt::format(
      "{},{},{},{},{},{},{},{},{:d},{},{},{},{:d},{},{},{},{}", csv_field(job.path),
      csv_field(job.program), csv_field(job.id), csv_field(job.started), job.ranks,
      job.hosts > 0 ? std::to_string(job.hosts) : "", cell_if_known(job.peak_memory_bytes),
      InSeconds{job.time}, job.is_whole_run, cell_if_known(job.efficiency), InSeconds{job.held},
      InSeconds{job.gain}, job.gain_is_upper_bound, csv_field(job.kind),
      csv_field(report::joined(job.culprit_hosts, " ")), csv_field(job.verdict),
      csv_field(job.same_as));
  for (const analysis::ledger::Heading heading : analysis::ledger::headings) {
    row += job.ledger ? fmt::format(",{}", InSeconds{(*job.ledger)[heading]}) : ",";
  }
  return row + '\n';
}

}  // namespace

void write_survey_csv(const Survey& survey, report::Output& output) {
  output.write(fmt::format(
      "path,program,job_id,started,ranks,hosts,peak_memory_bytes,working_s,whole_run,efficiency,"
      "held_s,gain_core_s,gain_is_upper_bound,kind,culprit_hosts,verdict,same_as,{}\n",
      fmt::join(report::heading_keys, ",")));
  for (std::size_t at = 0; at < survey.count_jobs(); ++at) {
    output.write(row_of_job(survey.job(at)));
  }
}

}  // namespace landfall::runs
