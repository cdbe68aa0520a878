#include "report/text/steps.hpp"

#include <algorithm>
#include <set>

#include "model/command_line.hpp"
#include "report/text/phrases.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

std::string lengths_text(const Steps& steps) {
  if (steps.count == 1) {
    return fmt::format("step {}, {}", steps.first, format_duration(steps.median));
  }
  std::string text = format_count(steps.count, "step");
  if (steps.first > 1) {
    text += fmt::format(" ({} to {})", steps.first, steps.first + steps.count - 1);
  }
  if (steps.cut > 0) {
    text += fmt::format(" on record, {} only in part", format_count(steps.cut));
  }
  text += fmt::format("; median {}; the slowest, step {}, takes {}", format_duration(steps.median),
                      steps.slowest.number, format_duration(steps.slowest.range.length()));
  if (steps.drift && steps.drift->is_clear) {
    text += fmt::format("; they {} from {} in the first quarter to {} in the last",
                        steps.drift->late > steps.drift->early ? "slow down" : "speed up",
                        format_duration(steps.drift->early), format_duration(steps.drift->late));
  }
  return text;
}

/// Empty if the steps cover nearly all of what was loaded.
std::string phases_text(const AnalysedRun& run, const Steps& steps) {
  constexpr int negligible_divisor = 50;
  const TimeRange working = run.analysis.efficiency.working;
  const Duration before = std::max(Duration::zero(), steps.range.begin - working.begin);
  const Duration after = std::max(Duration::zero(), working.end - steps.range.end);
  if (!steps.steady || before + after < working.length() / negligible_divisor) {
    return "";
  }
  return fmt::format("{} before them and {} after; within them {}", format_duration(before),
                     format_duration(after), efficiency_text(*steps.steady));
}

}  // namespace

std::string marker_name(const Trace& trace, CallSite marker) {
  if (marker.region.valid()) {
    const Region& region = trace.definitions.regions[marker.region];
    return region.source != RangeSource::none ? "the range " + region.name
                                              : describe(trace, marker);
  }
  const Definitions& definitions = trace.definitions;
  const std::vector<SiteId> frames = definitions.frames(marker.path);
  if (frames.empty()) {
    return "unknown code";
  }
  const std::string name = short_name(definitions.sites[frames.back()]);
  const auto caller = std::find_if(frames.rbegin() + 1, frames.rend(),
                                   [&](SiteId id) { return is_readable(definitions.sites[id]); });
  return caller == frames.rend()
             ? name
             : name + ", called from " + frame_label(definitions.sites[*caller]);
}

std::string role_name(const Trace& trace, const std::vector<Role>& roles, const Role& role) {
  const Definitions& definitions = trace.definitions;
  std::set<std::string_view> shared;
  for (const Role& other : roles) {
    for (const SiteId id : definitions.frames(&other != &role ? other.busiest.path : PathId())) {
      shared.insert(definitions.sites[id].function);
    }
  }
  for (const SiteId id : definitions.frames(role.busiest.path)) {
    const Site& site = definitions.sites[id];
    if (is_readable(site) && !site.function.empty() && !shared.contains(site.function)) {
      return short_name(site);
    }
  }
  return "the code around " + describe(trace, role.busiest);
}

std::string efficiency_text(const PopEfficiencies& pop) {
  return fmt::format("{} parallel = {} load balance x {} communication",
                     format_percent(pop.parallel), format_percent(pop.load_balance),
                     format_percent(pop.communication));
}

std::vector<Line> step_lines(const AnalysedRun& run) {
  if (!run.analysis.steps) {
    return {};
  }
  const Steps& steps = *run.analysis.steps;
  std::vector<Line> lines{{"Steps", lengths_text(steps)},
                          {"", "marked by " + marker_name(run.trace, steps.marker)}};
  if (std::string phases = phases_text(run, steps); !phases.empty()) {
    lines.push_back({"", std::move(phases)});
  }
  return lines;
}

std::string other_loop_text(const Steps& steps, const OtherLoop& other) {
  return fmt::format("The loop {} has {}: --step-at {}",
                     other.count > steps.count ? "inside these steps" : "around these steps",
                     format_count(other.count, "round"), shell_word(other.marker));
}

std::vector<Line> role_lines(const AnalysedRun& run) {
  std::vector<Line> lines;
  for (const Role& role : run.analysis.roles) {
    std::string text = fmt::format("{} ({}): {} outside MPI", format_ranks(role.ranks),
                                   role_name(run.trace, run.analysis.roles, role),
                                   format_duration(role.mean_computing));
    if (role.ranks.size() > 1 && role.pop) {
      text += fmt::format(" on average, {} load balance", format_percent(role.pop->load_balance));
    }
    lines.push_back({lines.empty() ? "Roles" : "", std::move(text)});
  }
  return lines;
}

std::string explain(const NoSuchSteps& error, const StepChoice& choice, const std::string& trace) {
  if (error.cause == NoSuchSteps::Cause::marker) {
    return fmt::format(
        "--step-at: on the first ranks of {}, no MPI call is made under \"{}\", and no range has "
        "that name; name a range, a function or "
        "a file:line from the tables of `landfall summary --all`",
        trace, choice.marker);
  }
  return error.cause == NoSuchSteps::Cause::loop
             ? fmt::format("--steps: {} has no main loop; say what marks a step with --step-at",
                           trace)
             : fmt::format("--steps: {} has only {}", trace, format_count(error.count, "step"));
}

}  // namespace landfall::report
