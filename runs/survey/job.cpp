#include "runs/survey/job.hpp"

#include <algorithm>
#include <set>

#include "analysis/findings/finding.hpp"

namespace landfall::runs {
namespace {

namespace findings = analysis::findings;

model::Duration time_held(const Summary& summary) {
  if (summary.ledger) {
    return summary.ledger->held();
  }
  const auto ranks = static_cast<model::Duration::rep>(summary.ranks);
  return std::min(summary.time, model::Duration::max() / ranks) * ranks;
}

bool tells_of_failure(const Finding& finding) {
  const std::optional<findings::Kind> kind = findings::kind_named(finding.kind);
  return kind && findings::is_failure(*kind);
}

}  // namespace

model::Duration gain_of(const Summary& summary, const Finding& finding) {
  if (summary.time == model::Duration::zero()) {
    return {};
  }
  const model::Seconds saved =
      tells_of_failure(finding) ? model::Seconds(finding.time) / static_cast<double>(summary.ranks)
                                : model::Seconds(finding.gain.value_or(model::Duration()));
  const double share = std::max(saved / summary.time, 0.0);
  return share < 1 ? std::chrono::duration_cast<model::Duration>(time_held(summary) * share)
                   : time_held(summary);
}

SurveyedJob surveyed(const Summary& summary) {
  SurveyedJob job{
      .path = summary.name,
      .program = summary.program,
      .id = summary.job.id,
      .started = summary.job.started,
      .ranks = summary.ranks,
      .hosts = summary.job.hosts.size(),
      .peak_memory_bytes = summary.job.peak_memory_bytes,
      .time = summary.time,
      .is_whole_run = !summary.is_incomplete && !summary.is_excerpt && !summary.has_gap,
      .ledger = summary.ledger,
      .held = time_held(summary),
      .efficiency = summary.factors ? std::optional(summary.factors->parallel) : std::nullopt,
      .verdict = summary.verdict,
      .warnings = summary.warnings};
  const auto best = std::ranges::max_element(
      summary.findings, {}, [&](const Finding& finding) { return gain_of(summary, finding); });
  if (best != summary.findings.end()) {
    job.gain = gain_of(summary, *best);
    job.gain_is_upper_bound = best->gain_is_upper_bound || tells_of_failure(*best);
    job.kind = best->kind;
  }
  // An earlier release wrote no verdict.
  if (job.verdict.empty()) {
    job.verdict = best != summary.findings.end() ? best->title + '.' : "No findings.";
  }
  std::set<std::string> culprits;
  for (const Finding& finding : summary.findings) {
    culprits.insert(finding.culprit_hosts.begin(), finding.culprit_hosts.end());
  }
  job.culprit_hosts.assign(culprits.begin(), culprits.end());
  return job;
}

}  // namespace landfall::runs
