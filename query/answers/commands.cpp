#include "query/answers/commands.hpp"

#include <fmt/format.h>

#include "report/findings/finding_text.hpp"
#include "report/json/json.hpp"
#include "report/text/prediction.hpp"

namespace landfall::query {
namespace {

std::string failure_among(const analysis::AnalysedRun& run, const std::vector<std::string>& kinds) {
  for (const analysis::findings::Finding& finding : run.analysis.findings) {
    for (const std::string& kind : kinds) {
      if (kind == Summarise::any_kind || kind == name_of(finding.kind)) {
        return fmt::format("--fail-on: found {}: {}", name_of(finding.kind),
                           report::text_of(run.trace, finding).title);
      }
    }
  }
  return "";
}

}  // namespace

std::vector<std::string> warnings_of(const Study& study) {
  std::vector<std::string> warnings = study.trace().warnings;
  warnings.insert(warnings.end(), study.notes().begin(), study.notes().end());
  return warnings;
}

void write_answer(Study& study, const Summarise& request, report::Output* output,
                  std::string& failure, const model::Progress& progress) {
  const analysis::AnalysedRun run = study.run(progress);
  if (output == nullptr) {
    return;
  }
  failure = failure_among(run, request.fail_on);
  progress.step(ready_to_write, 1);
  if (request.as_json) {
    report::write_summary_json(run, study.source().name(), {}, *output,
                               request.style.all ? report::Extent::all : report::Extent::bounded);
  } else {
    output->write(report::summary_text(run, study.source().name(), request.style));
  }
}

void write_answer(Study& study, const Predict& request, report::Output* output,
                  std::string& /*failure*/, const model::Progress& progress) {
  for (const analysis::Speedup& speedup : request.what_if.faster) {
    if (!analysis::has_function(study.trace(), speedup.function)) {
      throw UsageError(
          fmt::format("--faster: no call path or sample of {} has a function \"{}\", and no range "
                      "has that name; `landfall summary --all` lists them",
                      study.source().name(), speedup.function));
    }
  }
  const analysis::Prediction prediction =
      study.predict(request.what_if == analysis::WhatIf() ? analysis::standard_what_ifs()
                                                          : std::vector{request.what_if},
                    progress);
  const analysis::AnalysedRun run = study.run(progress);
  progress.step(ready_to_write, 1);
  if (output != nullptr && request.as_json) {
    report::write_prediction_json(run.trace, prediction, *output);
  } else if (output != nullptr) {
    output->write(report::prediction_text(run, prediction, request.style));
  }
}

PackedFigures answer(Study& study, const GetFigures& /*request*/, const model::Progress& progress) {
  return {index::pack(index::figures_of(study.run(progress))), warnings_of(study)};
}

index::Figures unpack_figures(const PackedFigures& packed) try {
  return index::unpack_figures(packed.bytes);
} catch (const std::runtime_error&) {
  throw std::runtime_error("the figures from the far side are garbled");
}

}  // namespace landfall::query
