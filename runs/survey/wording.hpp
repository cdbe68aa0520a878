// What a survey's text and its page say, as sentences and tables of plain, unescaped text.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "report/text/table.hpp"
#include "runs/survey/survey.hpp"

namespace landfall::runs {

/// "37 jobs of 5 programs, 1,234 core-hours"
std::string survey_headline(const Survey& survey);
/// What fixes would save, and which host is to blame most often.
std::string survey_verdict(const Survey& survey);
/// Sentences on what is in no sum.
std::vector<std::string> survey_notices(const Survey& survey);

report::Table table_of_programs(const Survey& survey, std::size_t most_rows);
report::Table table_of_hosts(const Survey& survey, std::size_t most_rows);

struct JobText {
  std::string title;  ///< "1. lmp, job 4711: about 5.7 of 12.1 core-hours (47%)"
  std::string facts;  ///< "256 ranks on 16 hosts, 6.05 s, started 2027-01-01 05:00 UTC"
};

/// Calls `visit` for the first `most` jobs, without the runs that were found again. Returns how
/// many are left.
std::size_t for_each_listed_job(
    const Survey& survey, std::size_t most,
    const std::function<void(const SurveyedJob&, const JobText&)>& visit);

}  // namespace landfall::runs
