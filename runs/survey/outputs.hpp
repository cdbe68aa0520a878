// A survey for people and for programs. Each is written job by job, and is never whole in memory.
#pragma once

#include "report/exports/output.hpp"
#include "report/text/text.hpp"
#include "runs/survey/survey.hpp"

namespace landfall::runs {

// These two have the first rows of each list, unless all are asked for.
void write_survey_text(const Survey& survey, const report::TextStyle& style,
                       report::Output& output);
void write_survey_html(const Survey& survey, bool all, report::Output& output);

/// packaging/schemas/survey.schema.json describes every key.
void write_survey_json(const Survey& survey, report::Output& output);
/// One row for each job.
void write_survey_csv(const Survey& survey, report::Output& output);

}  // namespace landfall::runs
