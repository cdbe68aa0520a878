#include "runs/survey/wording.hpp"

#include <fmt/format.h>

#include <cmath>

#include "model/wording.hpp"
#include "report/text/phrases.hpp"

namespace landfall::runs {
namespace {

using model::format_count;
using model::format_percent;

/// Figures that stand together are in the unit that suits the largest.
class CoreUnit {
 public:
  explicit CoreUnit(CoreTime largest) : is_hours_(largest >= std::chrono::hours(1)) {}

  const char* name() const { return is_hours_ ? "core-hours" : "core-seconds"; }

  /// Three significant digits, or all before the point, and never an exponent.
  std::string number(CoreTime time) const {
    constexpr double least_shown = 0.001;
    const double value = is_hours_ ? time / std::chrono::hours(1) : time.count();
    return value >= 99.95         ? format_count(static_cast<std::uint64_t>(std::llround(value)))
           : value >= least_shown ? fmt::format("{:.3g}", value)
           : value > 0            ? fmt::format("<{}", least_shown)
                                  : "0";
  }

  std::string with_name(CoreTime time) const { return number(time) + ' ' + name(); }
  std::string cell(CoreTime time) const { return time > CoreTime() ? number(time) : "-"; }

 private:
  bool is_hours_;
};

std::string percent_saved(CoreTime gain, CoreTime held) {
  return format_percent(held > CoreTime() ? gain / held : 0);
}

std::string program_label(const std::string& program) {
  return program.empty() ? "(unnamed program)" : program;
}

std::string gain_phrase(const SurveyedJob& job, CoreTime held_by_all) {
  // One unit for the whole list, but for the jobs that would be next to nothing in it.
  const CoreUnit unit(job.held < std::chrono::minutes(1) ? job.held : held_by_all);
  if (job.gain == CoreTime()) {
    return fmt::format("{}, {}", job.kind.empty() ? "no finding" : "no figure for a gain",
                       unit.with_name(job.held));
  }
  return fmt::format("{} {} of {} ({})", job.gain_is_upper_bound ? "up to" : "about",
                     unit.number(job.gain), unit.with_name(job.held),
                     percent_saved(job.gain, job.held));
}

std::string facts_of_job(const SurveyedJob& job) {
  std::vector<std::string> facts{format_count(job.ranks, "rank"), model::format_duration(job.time)};
  if (job.hosts > 0) {
    facts.front() += " on " + format_count(job.hosts, "host");
  }
  if (!job.is_whole_run) {
    facts.back() += " (not a whole run)";
  }
  if (!job.started.empty()) {
    facts.push_back("started " + job.started);
  }
  if (!job.warnings.empty()) {
    facts.push_back(format_count(job.warnings.size(), "warning") + " in its summary");
  }
  if (!job.ledger) {
    facts.emplace_back("taken to hold one core a rank");
  }
  return report::joined(facts);
}

std::string sentence_on_hosts(const std::vector<HostTotals>& hosts) {
  const HostTotals& first = hosts.front();
  std::string text =
      fmt::format("Host {} is a culprit in {} of the {} that ran on it", first.host,
                  format_count(first.as_culprit.jobs), format_count(first.jobs_on_it, "job"));
  if (hosts.size() > 1) {
    text += fmt::format(", and {} in several", format_count(hosts.size() - 1, "other host"));
  }
  return text + '.';
}

}  // namespace

std::string survey_headline(const Survey& survey) {
  const JobTotals& totals = survey.totals();
  return fmt::format("{} of {}, {}", format_count(totals.jobs, "job"),
                     format_count(survey.programs().size(), "program"),
                     CoreUnit(totals.held).with_name(totals.held));
}

std::string survey_verdict(const Survey& survey) {
  const JobTotals& totals = survey.totals();
  const std::uint64_t found = totals.jobs_with_findings();
  if (found == 0) {
    return "No job has a finding. Each verdict names that job's largest loss.";
  }
  std::string text =
      fmt::format("{} {} findings.", format_count(found, "job"), found == 1 ? "has" : "have");
  if (totals.gain > CoreTime()) {
    text += fmt::format(" Fixing the largest{} could save {} ({}).", found == 1 ? "" : " of each",
                        CoreUnit(totals.held).with_name(totals.gain),
                        percent_saved(totals.gain, totals.held));
  }
  const std::vector<HostTotals> hosts = survey.culprit_hosts();
  return hosts.empty() ? text : text + ' ' + sentence_on_hosts(hosts);
}

std::vector<std::string> survey_notices(const Survey& survey) {
  std::vector<std::string> notices;
  if (const std::size_t copies = survey.count_jobs() - survey.totals().jobs; copies > 0) {
    notices.push_back(fmt::format(
        "{} more {} of runs that were found already. Each run counts once.", format_count(copies),
        copies == 1 ? "trace or summary is one" : "traces or summaries are those"));
  }
  if (const std::size_t files = survey.count_passed_over(); files > 0) {
    notices.push_back(fmt::format("{} {} passed over.", format_count(files, "file"),
                                  files == 1 ? "was" : "were"));
  }
  return notices;
}

report::Table table_of_programs(const Survey& survey, std::size_t most_rows) {
  const CoreUnit unit(survey.totals().held);
  report::Table table{.header = {"Programs", "Costliest finding", "Jobs", "With findings",
                                 report::capitalised(unit.name()), "To save", "Share"},
                      .text_columns = 2};
  for (const auto& [program, totals] : survey.programs()) {
    const std::string kind = totals.main_kind();
    add_elidable_row(table, most_rows,
                     {program_label(program), kind.empty() ? "-" : kind, format_count(totals.jobs),
                      report::count_cell(totals.jobs_with_findings()), unit.cell(totals.held),
                      unit.cell(totals.gain),
                      totals.gain > CoreTime() ? percent_saved(totals.gain, totals.held) : "-"});
  }
  return table;
}

report::Table table_of_hosts(const Survey& survey, std::size_t most_rows) {
  const CoreUnit unit(survey.totals().held);
  report::Table table{.header = {"Culprit hosts", "Costliest finding", "Jobs on it", "Culprit in",
                                 "Programs", report::capitalised(unit.name()) + " to save"},
                      .text_columns = 2};
  for (const HostTotals& host : survey.culprit_hosts()) {
    add_elidable_row(table, most_rows,
                     {host.host, host.as_culprit.main_kind(), format_count(host.jobs_on_it),
                      format_count(host.as_culprit.jobs), report::count_cell(host.programs.size()),
                      unit.cell(host.as_culprit.gain)});
  }
  return table;
}

std::size_t for_each_listed_job(
    const Survey& survey, std::size_t most,
    const std::function<void(const SurveyedJob&, const JobText&)>& visit) {
  std::size_t listed = 0;
  for (std::size_t at = 0; at < survey.count_jobs() && listed < most; ++at) {
    if (const SurveyedJob job = survey.job(at); job.same_as.empty()) {
      visit(job, {fmt::format("{}. {}{}: {}", ++listed, program_label(job.program),
                              job.id.empty() ? "" : ", job " + job.id,
                              gain_phrase(job, survey.totals().held)),
                  facts_of_job(job)});
    }
  }
  return survey.totals().jobs - listed;
}

}  // namespace landfall::runs
