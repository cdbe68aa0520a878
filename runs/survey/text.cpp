#include <fmt/format.h>

#include "model/wording.hpp"
#include "report/escape.hpp"
#include "report/text/page.hpp"
#include "runs/survey/outputs.hpp"
#include "runs/survey/wording.hpp"

namespace landfall::runs {

void write_survey_text(const Survey& survey, const report::TextStyle& style,
                       report::Output& output) {
  const std::size_t most_rows = style.all ? report::all_rows : 10;
  report::TextPage top(style);
  top.heading(survey_headline(survey));
  top.empty_line();
  top.paragraph(survey_verdict(survey));
  for (const std::string& notice : survey_notices(survey)) {
    top.paragraph(notice);
  }
  top.table(table_of_hosts(survey, most_rows));
  top.table(table_of_programs(survey, most_rows));
  top.heading("Jobs, by what a fix would save");
  output.write(top.text());

  const std::size_t left =
      for_each_listed_job(survey, most_rows, [&](const SurveyedJob& job, const JobText& text) {
        report::TextPage page(style);
        page.heading(text.title);
        page.paragraph(job.verdict, "  ");
        page.paragraph(text.facts, "  ");
        // A path is never wrapped, so that it can be copied.
        output.write(fmt::format("\n{}  {}\n", page.text(), report::printable(job.path)));
      });
  if (left > 0) {
    output.write(fmt::format("\n--all lists the other {}.\n", model::format_count(left, "job")));
  }
}

}  // namespace landfall::runs
