#include "cli/summary.hpp"

#include <fmt/format.h>

#include "cli/destination.hpp"
#include "cli/exit_status.hpp"
#include "cli/open_trace.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "report/findings/finding_text.hpp"
#include "report/json/json.hpp"

namespace landfall::cli {
namespace {

namespace findings = analysis::findings;

constexpr std::string_view any_kind = "any";

void check_kinds(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (name != any_kind && !findings::kind_named(name)) {
      throw UsageError(fmt::format("--fail-on: \"{}\" is not a kind of finding; use {}, or {}",
                                   name, fmt::join(findings::kind_names, ", "), any_kind));
    }
  }
}

/// Why `--fail-on` holds; empty if it does not.
std::string failure_among(const analysis::AnalysedRun& run, const std::vector<std::string>& kinds) {
  for (const findings::Finding& finding : run.analysis.findings) {
    for (const std::string& kind : kinds) {
      if (kind == any_kind || kind == name_of(finding.kind)) {
        return fmt::format("--fail-on: found {}: {}", name_of(finding.kind),
                           report::text_of(run.trace, finding).title);
      }
    }
  }
  return "";
}

}  // namespace

int summary(const SummaryOptions& options, const Team& team) {
  check_kinds(options.fail_on);
  if (!team.is_speaker()) {
    const Study shard(options.trace, options.selection, options.steps, team);
    return exit_status::done;
  }
  std::string failure;
  write_result(options.output, [&](report::Output& output) {
    const Study study(options.trace, options.selection, options.steps, team);
    failure = failure_among(study.run(), options.fail_on);
    if (options.json) {
      report::write_summary_json(study.run(), options.trace, {}, output,
                                 options.all ? report::Extent::all : report::Extent::bounded);
    } else {
      output.write(
          report::summary_text(study.run(), options.trace, text_style_for(output, options.all)));
    }
  });
  if (!failure.empty()) {
    tell(failure);
  }
  return failure.empty() ? exit_status::done : exit_status::condition_held;
}

}  // namespace landfall::cli
