#include "report/findings/overview.hpp"

#include "analysis/rates.hpp"
#include "report/text/files_and_ranges.hpp"
#include "report/text/phrases.hpp"
#include "report/text/verdict.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;
using namespace analysis::findings;

std::string instance_text(const Instance& instance) {
  return fmt::format("{}{}", instance.step ? fmt::format("in step {}, ", *instance.step) : "",
                     "from " + range_text(instance.range));
}

std::string time_and_ranks(const Finding& finding) {
  return fmt::format("{}{} {} {}", format_duration(finding.time),
                     cost_of(finding.kind) == Cost::misattributed ? " misattributed" : "",
                     finding.ranks.size() > 1 ? "summed over" : "on", format_ranks(finding.ranks));
}

}  // namespace

std::string gain_text(const Trace& trace, const Analysis& analysis, const Finding& finding,
                      const FindingText& text) {
  if (finding.caused_by) {
    return fmt::format("none of its own: it is a symptom of finding {}", *finding.caused_by + 1);
  }
  if (!finding.gain) {
    return std::ranges::all_of(trace.ranks, &Process::selected) || is_failure(finding.kind)
               ? text.on_gain
               : "unknown, since a replay needs all ranks";
  }
  const Duration run = analysis.efficiency.working.length();
  if (share(*finding.gain, run) < least_share_printed) {
    return cost_of(finding.kind) == Cost::misattributed
               ? "none, since this work is needed and only shows in an unexpected place"
               : fmt::format("none, even {}: other work sets the run's length", text.on_gain);
  }
  return fmt::format("{} {} of {} ({}), {}{}", finding.gain_is_upper_bound ? "up to" : "about",
                     format_duration(*finding.gain), format_duration(run),
                     format_percent(share(*finding.gain, run)), text.on_gain,
                     finding.is_outside_steps ? "; most of it is outside the main loop" : "");
}

std::string brief_worth(const Finding& finding) {
  return finding.gain > Duration::zero() ? "gain " + format_duration(*finding.gain)
                                         : time_and_ranks(finding);
}

std::string seen_text(const Trace& trace, const Finding& finding) {
  std::string text = time_and_ranks(finding);
  // Oversubscription costs time in all of a rank's code, so naming the example's call site would
  // mislead.
  if (!finding.sites.empty() && finding.kind != Kind::oversubscription) {
    const bool is_sampled = finding.kind == Kind::idle_cores || finding.kind == Kind::file_io ||
                            finding.kind == Kind::slowdown ||
                            std::holds_alternative<UnevenTasks>(finding.figures) ||
                            std::holds_alternative<BindingCost>(finding.figures);
    text +=
        (is_sampled ? ", before " : ", in ") + describe(trace, finding.sites, SiteDetail::named);
  }
  if (!finding.typical.ranges.empty()) {
    text += ", within " + name_of_ranges(trace, finding.typical.ranges);
  }
  if (finding.typical.range == finding.worst.range) {
    return fmt::format("{}; worst {}", text, instance_text(finding.worst));
  }
  const bool is_elsewhere =
      !finding.sites.empty() && finding.typical.site.region.valid() &&
      describe(trace, finding.typical.site) != describe(trace, finding.sites.front());
  return fmt::format("{}; typical {}{}; worst {}", text,
                     is_elsewhere ? "in " + describe(trace, finding.typical.site) + ", " : "",
                     instance_text(finding.typical), instance_text(finding.worst));
}

std::vector<std::string> symptoms_of(const Trace& trace, const Analysis& analysis,
                                     std::size_t position) {
  std::vector<std::string> lines;
  for (std::size_t at = 0; at < analysis.findings.size(); ++at) {
    if (const Finding& symptom = analysis.findings[at]; symptom.caused_by == position) {
      lines.push_back(fmt::format("as {} (finding {}): {} in {}", name_of(symptom.kind), at + 1,
                                  time_and_ranks(symptom), describe(trace, symptom.sites)));
    }
  }
  return lines;
}

std::string remark_text(const Trace& trace, const Analysis& analysis, const Finding& remark) {
  const FindingText text = text_of(trace, remark);
  if (!text.remark.empty()) {
    return text.remark;
  }
  return fmt::format(
      "{} ({}), but the run would be only {} shorter {}.", text.title, time_and_ranks(remark),
      format_percent(share(remark.gain.value_or(Duration()), analysis.efficiency.working.length())),
      text.on_gain);
}

}  // namespace landfall::report
