#include <fmt/format.h>

#include <algorithm>

#include "model/wording.hpp"
#include "report/exports/html_parts.hpp"
#include "runs/survey/outputs.hpp"
#include "runs/survey/wording.hpp"

namespace landfall::runs {
namespace {

namespace parts = report::html_parts;

/// More than anyone reads on a page.
constexpr std::size_t most_rows_of_survey_page = 100;

constexpr std::string_view style_of_survey = R"(
article { padding: .7em 1.2em; margin: .6em 0; }
.held { height: .7em; min-width: 2px; margin: .4em 0; background: #c3cad4; }
.gain { height: 100%; background: #d55e00; }
.held, .gain { print-color-adjust: exact; }
)";

std::string width_attribute(CoreTime part, CoreTime whole) {
  return fmt::format(R"(style="width: {:.2f}%")", whole > CoreTime() ? 100 * (part / whole) : 0);
}

std::string article_of_job(const SurveyedJob& job, const JobText& text, CoreTime most_held) {
  return fmt::format(
      R"(<article>{}<div class="held" {}><div class="gain" {}></div></div>{}{}{}</article>)"
      "\n",
      parts::element("h3", text.title), width_attribute(job.held, most_held),
      width_attribute(job.gain, job.held), parts::element("p", job.verdict),
      parts::element("div", text.facts, R"(class="quiet")"), parts::element("code", job.path));
}

void write_rest_of_list(std::size_t left, report::Output& output) {
  if (left > 0) {
    output.write(parts::element(
        "p", fmt::format("and {} more, which --all lists", model::format_count(left)),
        R"(class="quiet")"));
  }
}

void write_articles_of_jobs(const Survey& survey, std::size_t most, report::Output& output) {
  CoreTime most_held{};
  for_each_listed_job(survey, most, [&](const SurveyedJob& job, const JobText& /*text*/) {
    most_held = std::max<CoreTime>(most_held, job.held);
  });
  output.write(parts::section(
      "Jobs, by what a fix would save",
      parts::element("p",
                     "A bar is the time for which a job held its cores. Its orange part is what "
                     "fixing the largest finding would save.",
                     R"(class="quiet")")));
  write_rest_of_list(for_each_listed_job(survey, most,
                                         [&](const SurveyedJob& job, const JobText& text) {
                                           output.write(article_of_job(job, text, most_held));
                                         }),
                     output);
}

/// What is damaged comes first, lest unrelated files crowd it out.
void write_files_passed_over(const Survey& survey, std::size_t most, report::Output& output) {
  if (survey.count_passed_over() == 0) {
    return;
  }
  output.write(parts::section("Passed over", "<ul>\n"));
  std::size_t listed = 0;
  for (const bool unrelated : {false, true}) {
    for (std::size_t at = 0; at < survey.count_passed_over() && listed < most; ++at) {
      if (const PassedOver file = survey.passed_over(at); file.is_unrelated == unrelated) {
        output.write(parts::element("li", file.reason) + '\n');
        ++listed;
      }
    }
  }
  output.write("</ul>\n");
  write_rest_of_list(survey.count_passed_over() - listed, output);
}

}  // namespace

void write_survey_html(const Survey& survey, bool all, report::Output& output) {
  const std::size_t most = all ? report::all_rows : most_rows_of_survey_page;
  output.write(parts::head(survey_headline(survey), style_of_survey));
  output.write(parts::element("p", survey_verdict(survey), R"(class="verdict")") + '\n');
  output.write(parts::notice_boxes(survey_notices(survey)));
  output.write(parts::section("Hosts that are a culprit in several jobs",
                              parts::tables({table_of_hosts(survey, most)})));
  output.write(parts::section("By program", parts::tables({table_of_programs(survey, most)})));
  write_articles_of_jobs(survey, most, output);
  write_files_passed_over(survey, most, output);
  output.write(parts::foot("A gain is an estimate, from replaying the run with one fix."));
}

}  // namespace landfall::runs
