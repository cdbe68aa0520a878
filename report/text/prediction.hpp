// A prediction for a terminal, and as JSON.
#pragma once

#include <string>
#include <vector>

#include "analysis/replay/prediction.hpp"
#include "analysis/statistics/statistics.hpp"
#include "report/exports/output.hpp"
#include "report/text/table.hpp"
#include "report/text/text.hpp"

namespace landfall::report {

/// "with even work and an ideal network"
std::string describe(const analysis::WhatIf& what_if);
/// "--balanced --ideal-network"
std::string options_of(const analysis::WhatIf& what_if);
/// "With even work, the run would take about 6.7 s instead of 9.4 s: 2.7 s (29%) less."
std::string sentence_on_gain(model::Duration measured, const analysis::Prediction::Case& one);
/// One sentence or two for each.
std::vector<std::string> caveats(const analysis::Prediction& prediction);
/// The measured time, and then a row for each case.
Table table_of_cases(const analysis::Prediction& prediction);

std::string prediction_text(const analysis::AnalysedRun& run,
                            const analysis::Prediction& prediction, const TextStyle& style);

/// Its `predicted_s` is that of the first case.
void write_prediction_json(const model::Trace& trace, const analysis::Prediction& prediction,
                           Output& output);

}  // namespace landfall::report
