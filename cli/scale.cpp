#include "cli/scale.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "cli/destination.hpp"
#include "cli/exit_status.hpp"
#include "cli/render.hpp"
#include "cli/terminal.hpp"
#include "cli/trace_options.hpp"
#include "cli/values.hpp"
#include "report/text/phrases.hpp"
#include "runs/load.hpp"
#include "runs/scale/outputs.hpp"
#include "runs/scale/wording.hpp"

namespace landfall::cli {
namespace {

runs::scale::Run load_run_to_scale(const std::string& name) {
  const runs::LoadedRun loaded = runs::load_in_detail(
      TraceOptions{name, {.spans_gap = true}}.source(), ProgressLine().progress());
  runs::scale::Run run{loaded.summary, read_breakdown(loaded.document)};
  for (const std::string& warning : run.summary.warnings) {
    warn(fmt::format("{}: {}", name, warning));
  }
  return run;
}

runs::scale::Study study_scaling(const ScaleOptions& options) {
  using runs::scale::Problem;
  runs::scale::Request request{.ranks = options.to_ranks,
                               .least_efficiency = options.least_efficiency_percent / 100};
  if (!options.problem.empty()) {
    request.problem = options.problem == "fixed" ? Problem::fixed : Problem::growing;
  }
  std::vector<runs::scale::Run> all;
  all.reserve(options.runs.size());
  for (const std::filesystem::path& name : options.runs) {
    all.push_back(load_run_to_scale(name));
  }
  return study_runs(std::move(all), request);
}

/// A picture has no place for the caveats, or for a refusal.
scene::Scene draw_scaling(const ScaleOptions& options) {
  const runs::scale::Study study = study_scaling(options);
  if (study.refusal) {
    throw std::runtime_error("--to: " + refusal_text(study));
  }
  for (const std::string& sentence : caveats(study)) {
    warn(sentence);
  }
  return runs::scale::draw(study);
}

}  // namespace

int scale(const ScaleOptions& options) {
  const std::string extension = report::lower_case(options.output.extension());
  const bool is_picture = extension == ".svg" || extension == ".png";
  const bool is_page = extension == ".html" || extension == ".htm";
  if (options.json && (is_picture || is_page)) {
    throw UsageError(fmt::format("--json does not go with an output that ends in {}", extension));
  }
  if (is_picture) {
    write_picture(options.output, [&] { return draw_scaling(options); });
    return exit_status::done;
  }
  std::string refusal;
  write_result(options.output, [&](report::Output& output) {
    const runs::scale::Study study = study_scaling(options);
    refusal = refusal_text(study);
    if (options.json || extension == ".json") {
      runs::scale::write_json(study, output);
    } else {
      output.write(is_page ? page_of(study)
                           : runs::scale::text_of(study, text_style_for(output, options.all)));
    }
  });
  if (!refusal.empty()) {
    tell("--to: " + refusal);
  }
  return refusal.empty() ? exit_status::done : exit_status::failed;
}

}  // namespace landfall::cli
