#include "cli/survey.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "cli/destination.hpp"
#include "cli/exit_status.hpp"
#include "cli/terminal.hpp"
#include "model/wording.hpp"
#include "report/text/phrases.hpp"
#include "runs/survey/outputs.hpp"

namespace landfall::cli {
namespace {

/// A folder of runs can hold any number of the jobs' own output files, so only the first few are
/// named. A damaged trace or summary is always named.
constexpr std::size_t most_unrelated_files_named = 20;

SurveyFormat format_of_survey(const SurveyOptions& options) {
  const std::string extension = report::lower_case(options.output.extension());
  return options.format.value_or(extension == ".json"   ? SurveyFormat::json
                                 : extension == ".csv"  ? SurveyFormat::csv
                                 : extension == ".html" ? SurveyFormat::html
                                                        : SurveyFormat::text);
}

runs::Survey take_survey(const SurveyOptions& options) {
  ProgressLine line;
  std::size_t unrelated = 0;
  const auto name_it = [&](const runs::PassedOver& file) {
    if (options.all || !file.is_unrelated || ++unrelated <= most_unrelated_files_named) {
      line.erase();
      warn("passed over: " + file.reason);
    }
  };
  runs::Survey survey(options.paths, name_it, line.progress());
  line.erase();
  if (unrelated > most_unrelated_files_named) {
    warn(fmt::format(
        "passed over: {}, which --all names",
        model::format_count(unrelated - most_unrelated_files_named, "more unrelated file")));
  }
  if (survey.count_jobs() == 0) {
    throw std::runtime_error(
        "no trace and no saved summary could be read in " +
        (options.paths.size() == 1 ? options.paths.front().string() : "any of these paths"));
  }
  return survey;
}

}  // namespace

int survey(const SurveyOptions& options) {
  write_result(options.output, [&](report::Output& output) {
    const runs::Survey jobs = take_survey(options);
    switch (format_of_survey(options)) {
      case SurveyFormat::text:
        return write_survey_text(jobs, text_style_for(output, options.all), output);
      case SurveyFormat::json:
        return write_survey_json(jobs, output);
      case SurveyFormat::csv:
        return write_survey_csv(jobs, output);
      case SurveyFormat::html:
        return write_survey_html(jobs, options.all, output);
    }
  });
  return exit_status::done;
}

}  // namespace landfall::cli
