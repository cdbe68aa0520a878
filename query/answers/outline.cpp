#include <fmt/format.h>

#include "analysis/ledger/phases.hpp"
#include "model/wording.hpp"
#include "query/answers/answers.hpp"
#include "report/findings/overview.hpp"
#include "report/text/phrases.hpp"
#include "report/text/report.hpp"
#include "report/text/verdict.hpp"
#include "scene/picture.hpp"

namespace landfall::query {
namespace {

using analysis::findings::Finding;

/// A damaged trace can have a warning for each rank.
constexpr std::size_t most_warnings = 5;

FindingCard card_of(const scene::TraceIndex& index, const Finding& finding) {
  const report::FindingText text = report::text_of(index.trace(), finding);
  FindingCard card{
      text.title,
      finding.caused_by
          ? fmt::format("A symptom of finding {}", *finding.caused_by + 1)
          : "Gain: " + report::gain_text(index.trace(), index.analysis(), finding, text),
      text.summary,
      text.advice,
      finding.gain.has_value(),
      scene::is_about_arrivals(finding)};
  const auto all = scene::instances_of(finding);
  for (const analysis::findings::Instance* const instance : all) {
    const auto step = scene::step_at(index, instance->range.middle());
    card.instances.push_back(
        fmt::format("{}{} ({} of {})",
                    instance->range == finding.worst.range ? "Worst"
                    : instance == &finding.typical         ? "Typical"
                                                           : "Next worst",
                    step ? fmt::format(", in step {}", scene::number_of_step(index, *step)) : "",
                    card.instances.size() + 1, all.size()));
  }
  return card;
}

std::vector<std::string> caveats_of(const Study& study, const analysis::AnalysedRun& run) {
  const std::vector<std::string>& warnings = run.trace.warnings;
  std::vector<std::string> texts = report::notices(run);
  std::copy_n(warnings.begin(), std::min(warnings.size(), most_warnings),
              std::back_inserter(texts));
  if (warnings.size() > most_warnings) {
    texts.push_back("And " + model::format_count(warnings.size() - most_warnings, "more warning") +
                    ", which `landfall summary` prints.");
  }
  for (const std::string& note : study.notes()) {
    texts.push_back(report::capitalised(note) + '.');
  }
  std::ranges::move(report::unanswered(run.analysis), std::back_inserter(texts));
  return texts;
}

std::vector<std::string> remarks_of(const Study& study, const analysis::AnalysedRun& run) {
  std::vector<std::string> texts;
  if (const std::string hint = study.hint(); !hint.empty()) {
    texts.push_back(report::capitalised(hint) + '.');
  }
  for (const Finding& remark : run.analysis.remarks) {
    texts.push_back(report::remark_text(run.trace, run.analysis, remark));
  }
  return texts;
}

JobState state_of_job(const model::Trace& trace) {
  const auto has = [&trace](model::Ending ending) {
    return std::ranges::count(trace.ranks, ending, &model::Process::ending) > 0;
  };
  return has(model::Ending::running)        ? JobState::running
         : has(model::Ending::undetermined) ? JobState::undetermined
         : report::is_incomplete(trace)     ? JobState::unfinished
                                            : JobState::finished;
}

std::array<std::uint32_t, 2> least_and_most_computing(const analysis::Efficiency& efficiency) {
  std::vector<std::pair<model::Duration, std::uint32_t>> loaded;
  for (const model::Rank rank : efficiency.ranks.ids()) {
    if (efficiency.ranks[rank].working.length() > model::Duration::zero()) {
      loaded.emplace_back(efficiency.ranks[rank].computing, rank.index());
    }
  }
  return loaded.empty()
             ? std::array{0U, 0U}
             : std::array{std::ranges::min(loaded).second, std::ranges::max(loaded).second};
}

}  // namespace

Outline outline_of(const scene::TraceIndex& index) {
  return {.headline = scene::headline_of(index.trace()),
          .job = state_of_job(index.trace()),
          .bounds = index.bounds(),
          .working = index.analysis().efficiency.working,
          .has_gap = index.trace().gap.has_value(),
          .order = index.order(),
          .contents = index.contents(),
          .first_views = {scene::default_view(index, 1), scene::default_view(index, 2)},
          .ranks = static_cast<std::uint32_t>(index.trace().ranks.size())};
}

Outline outline_of(Study& study, const model::Progress& progress) {
  const analysis::AnalysedRun run = study.run(progress);
  const scene::TraceIndex& index = study.drawing(progress);
  Outline outline = outline_of(index);
  outline.is_analysed = true;
  const scene::StepList steps(index);
  outline.step_ranges.assign(steps.ranges.begin(), steps.ranges.end());
  outline.first_step = steps.first_number;
  outline.slowest_step = steps.slowest_number;
  outline.median_step = steps.median;
  outline.least_and_most_computing = least_and_most_computing(run.analysis.efficiency);
  outline.rank_order = report::default_rank_order(index);
  outline.verdict = report::verdict(run, analysis::ledger::find_phases(run));
  outline.caveats = caveats_of(study, run);
  for (const Finding& finding : run.analysis.findings) {
    outline.findings.push_back(card_of(index, finding));
  }
  if (run.analysis.findings.empty()) {
    const report::Line none = report::without_findings(run);
    outline.without_findings = none.label + ". " + none.text;
  }
  outline.remarks = remarks_of(study, run);
  return outline;
}

}  // namespace landfall::query
